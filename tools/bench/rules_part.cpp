#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/hook_events.hpp"
#include "reality/tools/bench/parts.hpp"

namespace reality::bench {
namespace {

constexpr std::size_t target_rules = 1000;
constexpr double target_rules_ratio = 0.8;

// All are of the events' kind, and a quarter share a word with their text. Only the last fits.
JsonArray rules_numbering(std::size_t count) {
    JsonArray rules;
    for (std::size_t number = 1; number < count; ++number) {
        const std::string word = "riddle" + std::to_string(number);
        JsonObject rule = HookEvents::fitting_rule();
        rule.erase("words");
        switch (number % 4) {
            case 0: rule.set("words", JsonArray{"keeper", word}); break;
            case 1: rule.set("equals", JsonArray{word, "the " + word}); break;
            case 2: rule.set("command", "!" + word); break;
            default: rule.set("where", JsonObject{{"/data/reward", word}});
        }
        rules.emplace_back(std::move(rule));
    }
    rules.emplace_back(HookEvents::fitting_rule());
    return rules;
}

}  // namespace

void measure_rules(const Plan& plan, const std::string& folder) {
    print_line("\nSigned webhooks through a connector's rules, on SQLite");
    const BridgeSetup setup(plan.bridge_program, folder);
    setup.set("connectors",
              JsonObject{{"one", HookEvents::connector_entry(setup, rules_numbering(1))},
                         {"many", HookEvents::connector_entry(setup, rules_numbering(target_rules))}});
    RunningServer bridge(setup);
    std::vector<Player> players = pair_players(bridge.address(), setup.token(), plan.players);
    HookEvents to_one("one", players);
    HookEvents to_many("many", players);
    Series one{"Hook events, 1 rule"};
    Series many{"Hook events, " + count_text(target_rules) + " rules"};
    for (HookEvents* events : {&to_one, &to_many}) run_load(bridge.address(), *events, plan.warm_up());
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        add_round(one, run_load(bridge.address(), to_one, plan.round));
        add_round(many, run_load(bridge.address(), to_many, plan.round));
    }
    for (const HookEvents* events : {&to_one, &to_many}) events->check_accepted(bridge.address(), setup);
    bridge.stop();

    print_method(plan, "CPU time is per event.");
    print_line(table_of({one, many}));
    const std::vector<double> ratios = ratios_of(many.rates(), one.rates());
    print_target(many.name + ": " + with_spread(ratios, 2) + " times the rate with one; target at least " +
                     figure(target_rules_ratio, 1),
                 true, median(ratios) >= target_rules_ratio);
}

}  // namespace reality::bench
