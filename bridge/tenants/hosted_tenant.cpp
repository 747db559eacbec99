#include "reality/bridge/tenants/hosted_tenant.hpp"

#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {

TenantSetup read_tenant(const config::Directory& directory, connectors::Needs needs) {
    config::Settings settings = directory.read_settings();
    connectors::Connectors connectors = connectors::read_connectors(directory, settings, needs);
    return {directory, std::move(settings), std::move(connectors)};
}

HostedTenant::HostedTenant(Runtime& runtime, const TenantSetup& setup, bool among_several)
    : Tenant{.profile = std::make_shared<Profile>(setup.settings, setup.connectors, among_several)},
      directory(setup.directory),
      scheduler(runtime, *this),
      broadcaster(runtime, *this),
      presence(runtime, *this),
      action_waits(runtime.loop),
      among_several_(among_several) {
    wake_target = std::bind_front(&ActionWaits::wake, &action_waits);
    size_buckets();
}

void HostedTenant::reload() {
    TenantSetup setup = read_tenant(directory);
    if (setup.settings.tenant() != settings().tenant() || setup.settings.store != settings().store ||
        setup.settings.manifest.game_id != settings().manifest.game_id) {
        throw Error(directory.file(config::Directory::config_name) +
                    ": tenantId, store and gameId change only with a restart");
    }
    profile = std::make_shared<Profile>(std::move(setup.settings), std::move(setup.connectors),
                                        among_several_, profile.get());
    size_buckets();
    tokens_.clear();
    long_tokens_.clear();
    decisions_.clear();
    scheduler.wake_at(0);
    scheduler.review_outbox();
}

void HostedTenant::size_buckets() {
    const config::Limits& limits = settings().limits;
    anonymous.set_size(limits.anonymous_per_minute);
    failures.set_size(limits.failures_per_minute);
    pairings.set_size(limits.pairings_per_address);
    logins.set_size(limits.logins_per_client);
}

std::optional<ConnectorToken> HostedTenant::verified_token(std::string_view text) {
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

bool HostedTenant::may_propose(const ConnectorToken& token, const TokenContext& context,
                               const ProposalRequest& request) {
    if (!token.treats_players_alike()) return token.may_propose(context, request);
    std::string key = join(token.revocation_ids(), " ");
    for (const std::string_view part : {context.audience, request.source, request.signal})
        key.append(" ").append(part);
    const std::int64_t second = context.now_ms / 1000;
    const auto* decided = decisions_.find(key);
    if (decided == nullptr || decided->first != second)
        decided = &decisions_.put(key, {second, token.may_propose(context, request)});
    return decided->second;
}

std::string HostedTenant::mint_source_token(const std::string& connector, std::int64_t expires_at_ms) const {
    return mint_token({.connector = connector,
                       .game_id = settings().manifest.game_id,
                       .audience = settings().audience,
                       .may_hand_over = true,
                       .expires_at_ms = expires_at_ms},
                      own_root_);
}

}  // namespace reality::bridge
