#include "reality/bridge/api/site.hpp"

namespace reality {

TenantSetup read_tenant(const Directory& directory, Needs needs) {
    Settings settings = directory.read_settings();
    Connectors connectors = read_connectors(directory, settings, needs);
    return {directory, std::move(settings), std::move(connectors)};
}

Site::Site(Runtime& runtime, const TenantSetup& setup, bool among_several)
    : tenant{.profile = std::make_shared<Profile>(setup.settings, setup.connectors, among_several)},
      directory(setup.directory),
      scheduler(runtime, tenant),
      among_several_(among_several) {
    size_buckets();
}

void Site::reload() {
    TenantSetup setup = read_tenant(directory);
    if (setup.settings.tenant() != settings().tenant() || setup.settings.store != settings().store ||
        setup.settings.manifest.game_id != settings().manifest.game_id) {
        throw Error(directory.file(Directory::config_name) +
                    ": tenantId, store and gameId change only with a restart");
    }
    tenant.profile =
        std::make_shared<Profile>(std::move(setup.settings), std::move(setup.connectors), among_several_);
    size_buckets();
    tokens_.clear();
    long_tokens_.clear();
    scheduler.expect(0);
}

void Site::size_buckets() {
    const Limits& limits = settings().limits;
    anonymous.set_size(limits.anonymous_per_minute);
    failures.set_size(limits.failures_per_minute);
    pairings.set_size(limits.pairings_per_address);
}

std::optional<ConnectorToken> Site::verified_token(std::string_view text) {
    auto& cache = text.size() <= 2048 ? tokens_ : long_tokens_;
    if (const ConnectorToken* known = cache.find(text)) return *known;
    for (const std::string& root : {settings().root_public_key, own_root_.public_key()}) {
        try {
            return cache.put(text, ConnectorToken::verify(text, root));
        } catch (const Error&) {
            continue;
        }
    }
    return std::nullopt;
}

std::string Site::mint_source_token(const std::string& connector, std::int64_t expires_at_ms) const {
    return mint_token({.connector = connector,
                       .game_id = settings().manifest.game_id,
                       .audience = settings().audience,
                       .may_hand_over = true,
                       .expires_at_ms = expires_at_ms},
                      own_root_);
}

}  // namespace reality
