#include "reality/bridge/ledger/signer.hpp"

namespace reality::bridge {

Signer::Signer(const config::Settings& settings, bool among_several_tenants, const Signer* replaced)
    : configured_kid_(settings.event_key.kid),
      kid_(configured_kid_),
      key_(std::make_shared<SigningKey>(settings.event_key.seed)),
      declared_values_(settings.manifest.values),
      signed_on_delivery_(settings.limits.resigned_cache) {
    keyring_.push_back({.kid = kid_, .public_key = key_->public_key()});
    keyring_.insert(keyring_.end(), settings.previous_keys.begin(), settings.previous_keys.end());

    if (among_several_tenants || settings.tenant() != "default" || settings.signal_version == 2) {
        binding_ = {.tenant_id = std::string(settings.tenant()),
                    .environment = settings.environment.value_or("prod"),
                    .audience = settings.audience,
                    .key_id = kid_};
        for (wire::VerifyingKey& key : keyring_) {
            key.tenant_id = binding_->tenant_id;
            key.environment = binding_->environment;
            key.audience = binding_->audience;
        }
        if (replaced && replaced->binding_ && replaced->configured_kid_ == kid_ &&
            (replaced->kid_ != kid_ || replaced->binding_->environment != binding_->environment ||
             replaced->binding_->audience != binding_->audience))
            use_second_kid();
    }
}

// A running game checks each signal against the binding of the keys that it fetched, and a shipped one
// fetches them again only when it meets a kid that it does not know.
void Signer::use_second_kid() {
    wire::VerifyingKey key = keyring_.front();
    const std::string binding = key.environment.value_or("") + " " + key.audience.value_or("");
    key.kid = kid_ = kid_.substr(0, 64) + "-" + sha256_hex(binding).substr(0, 8);
    if (binding_) binding_->key_id = kid_;
    keyring_.insert(keyring_.begin(), std::move(key));
}

Signal Signer::payload(const Player& player, const StoredSignal& signal, SignalForm form) const {
    Signal payload{signal, signal.sequence, player.game_id, player.id, binding_};
    payload.values = form == SignalForm::plain
                         ? JsonObject()
                         : nearest_values(signal.values, values_declared_for(declared_values_, signal.name));
    if (payload.binding) {
        payload.binding->session_id = player.session_id;
        if (player.origin) payload.binding->audience = *player.origin;
    }
    return payload;
}

std::shared_ptr<PendingSignature> Signer::sign_later(const Player& player, const StoredSignal& signal,
                                                     SignalForm form) const {
    return std::make_shared<PendingSignature>(
        [key = key_, kid = kid_, whole = payload(player, signal, form)] {
            std::string input = signing_input(whole, kid);
            const std::string signature = key->sign(input);
            return attach_signature(std::move(input), signature);
        });
}

std::string Signer::deliverable(const Player& player, const StoredSignal& signal, SignalForm form) {
    std::string input = signing_input(payload(player, signal, form), kid_);
    const std::string digest = sha256(input);
    std::unique_lock lock(mutex_);
    if (const std::string* known = signed_on_delivery_.find(digest))
        return attach_signature(std::move(input), *known);
    lock.unlock();
    std::string signature = key_->sign(input);
    lock.lock();
    return attach_signature(std::move(input), signed_on_delivery_.put(digest, std::move(signature)));
}

}  // namespace reality::bridge
