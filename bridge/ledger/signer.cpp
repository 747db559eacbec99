#include "reality/bridge/ledger/signer.hpp"

#include "reality/codec/json/write.hpp"

namespace reality {

Signer::Signer(const Settings& settings, bool among_several_tenants)
    : kid_(settings.event_key.kid),
      key_(std::make_shared<SigningKey>(settings.event_key.seed)),
      signed_again_(settings.limits.resigned_cache) {
    keyring_.push_back({.kid = kid_, .public_key = key_->public_key()});
    keyring_.insert(keyring_.end(), settings.previous_keys.begin(), settings.previous_keys.end());

    if (among_several_tenants || settings.tenant() != "default" || settings.signal_version == 2) {
        binding_ = {.tenant_id = std::string(settings.tenant()),
                    .environment = settings.environment.value_or("prod"),
                    .audience = settings.audience,
                    .key_id = kid_};
        for (VerifyingKey& key : keyring_) {
            key.tenant_id = binding_->tenant_id;
            key.environment = binding_->environment;
            key.audience = binding_->audience;
        }
    }
    identity_ = sha256(compact_json(keyring_json({keyring_.front()}))).substr(0, 16);
}

Signal Signer::payload(const Player& player, const StoredSignal& signal) const {
    Signal payload{.id = signal.id,
                   .sequence = signal.sequence,
                   .game_id = player.game_id,
                   .player_id = player.id,
                   .name = signal.name,
                   .source = signal.source,
                   .occurred_at_ms = signal.occurred_at_ms,
                   .received_at_ms = signal.received_at_ms,
                   .dedupe_key = signal.dedupe_key,
                   .evidence_hash = signal.evidence_hash,
                   .expires_at_ms = signal.expires_at_ms,
                   .binding = binding_};
    if (payload.binding) {
        payload.binding->session_id = player.session_id;
        if (player.origin) payload.binding->audience = *player.origin;
    }
    return payload;
}

void Signer::sign(const Player& player, StoredSignal& signal) const {
    signal.pending_signature =
        std::make_shared<PendingSignature>(key_, signing_input(payload(player, signal), kid_));
    signal.signed_as = signed_as(player);
}

std::string Signer::deliverable(const Player& player, const StoredSignal& signal) {
    std::string input = signing_input(payload(player, signal), kid_);
    if (!signal.signature.empty() && signal.signed_as == signed_as(player))
        return attach_signature(std::move(input), signal.signature);

    const std::string input_hash = sha256(input);
    const std::string* signature = signed_again_.find(input_hash);
    if (!signature) signature = &signed_again_.put(input_hash, key_->sign(input));
    return attach_signature(std::move(input), *signature);
}

// Covers all of the signed bytes that can change after a signal is stored.
std::int64_t Signer::signed_as(const Player& player) const {
    return static_cast<std::int64_t>(short_hash(identity_, binding_ ? player.origin.value_or("") : ""));
}

}  // namespace reality
