#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "reality/bridge/ledger/listeners.hpp"
#include "reality/bridge/store/signing.hpp"
#include "reality/config/settings/settings.hpp"
#include "reality/net/lru_cache.hpp"
#include "reality/transport/wire/signal.hpp"

namespace reality::bridge {

/// Turns stored signals into what a game receives, under one tenant's current key and version.
class Signer {
public:
    /// `replaced` is the signer from before a reload.
    Signer(const config::Settings& settings, bool among_several_tenants, const Signer* replaced = nullptr);

    const std::string& kid() const { return kid_; }
    /// The current key, then the previous ones.
    const wire::Keyring& keyring() const { return keyring_; }
    /// Its values are held to the present manifest, which may have changed since the signal was stored.
    Signal payload(const Player& player, const StoredSignal& signal, SignalForm form) const;
    bool has_two_forms(const StoredSignal& signal) const { return declared_values_.contains(signal.name); }

    /// The JWS of a new signal, for any thread to make.
    std::shared_ptr<PendingSignature> sign_later(const Player& player, const StoredSignal& signal,
                                                 SignalForm form) const;
    /// The JWS of a stored signal, under the present key and version. For any thread.
    std::string deliverable(const Player& player, const StoredSignal& signal, SignalForm form);

private:
    void use_second_kid();

    std::string configured_kid_;
    std::string kid_;
    std::shared_ptr<const SigningKey> key_;
    wire::Keyring keyring_;
    /// Version 2 only. Audience and session are replaced by the player's.
    std::optional<SignalBinding> binding_;
    DeclaredValues declared_values_;
    std::mutex mutex_;
    net::LruCache<std::string> signed_on_delivery_;
};

}  // namespace reality::bridge
