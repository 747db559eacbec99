#include "reality/codec/json/write.hpp"
#include "reality/engine-core/solver/solve.hpp"

namespace reality::engine {
namespace {

/// Each is a signal's id, or `{signal, values?}`.
void add_signals(const Game& game, const Field& list, Scenario& scenario) {
    for (const Field& item : list.items()) {
        const bool is_bare = !item.json().is_object();
        const Field id = is_bare ? item : item["signal"];
        const SignalDeclaration* declared = lookup(game.signals, read_id(id));
        if (!declared) id.fail("the game declares no signal " + in_quotes(id.string()));
        SignalInput signal{.signal = id.string(), .source = declared->source};
        if (!is_bare)
            signal.values =
                read_values(item["values"], values_declared_for(game.signal_values, signal.signal));
        scenario.signals.push_back(std::move(signal));
    }
}

}  // namespace

void add_scenarios(SolveOptions& options, const Game& game, const Field& document, const std::string& name) {
    if (!document["steps"]) {
        Scenario scenario{name};
        add_signals(game, document["signals"].required(), scenario);
        options.scenarios.push_back(std::move(scenario));
        return;
    }
    ById<Scenario> by_player;
    for (const Field& step : document["steps"].items()) {
        for (const Field& signals : step["expect"]["signals"].members())
            add_signals(game, signals, by_player[std::string(signals.key())]);
    }
    if (by_player.empty()) document["steps"].fail("no step expects a signal");
    for (auto& [player, scenario] : by_player)
        options.scenarios.push_back({name + ", for " + in_quotes(player), std::move(scenario.signals)});
}

}  // namespace reality::engine
