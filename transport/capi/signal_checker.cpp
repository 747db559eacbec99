#include "reality/transport/capi/signal_checker.hpp"

#include "reality/codec/error.hpp"
#include "reality/transport/capi/engine_sink.hpp"
#include "reality/transport/wire/verify.hpp"

namespace reality {

engine::CheckSignal signal_checker(const Json& keys, const engine::Game& game) {
    wire::Keyring keyring = wire::read_keyring(keys);
    if (keyring.empty()) throw Error("keys: holds no usable key; save the bridge's /v1/keys");
    wire::Expectation expected{
        .game_id = game.id, .signals = client_options_for(game).signals, .values = game.signal_values};
    return [keyring = std::move(keyring), expected = std::move(expected)](
               std::string_view jws, const engine::SignalInput& recorded) mutable {
        expected.player_id = recorded.player_id.value_or("");
        const auto [verdict, signal] = wire::verify_signal(jws, keyring, expected, recorded.received_at_ms);
        engine::SignalProof proof{
            .refusal = std::string(verdict == wire::Verdict::ok ? "" : wire::verdict_code(verdict))};
        if (signal) proof.signal = signal_input(*signal);
        return proof;
    };
}

}  // namespace reality
