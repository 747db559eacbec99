// The solver merges states that it takes to be alike. Here it is held to a search that merges next to
// nothing.
#include <random>

#include "reality/engine-core/session/replay.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

class GameMaker {
public:
    explicit GameMaker(unsigned seed) : random_(seed) {}

    Json make() {
        JsonArray rooms;
        for (const std::string id : {"r0", "r1", "r2"}) rooms.push_back(room(id));
        JsonObject game =
            parse_json(
                R"({"id": "maze", "saveVersion": 1, "hero": "ann", "verbs": [{"id": "use"}], "items": {"i0": {}, "i1": {}},
            "characters": {"ann": {}, "bob": {}}, "reality": {"signals": [{"id": "go", "source": "hook"}]}, "start": {"room": "r0"}})")
                .as_object();
        game.set("rooms", std::move(rooms));
        may_emit_ = false;
        JsonArray events;
        for (const char* event : {"go", "echo"})
            events.emplace_back(
                JsonObject{{"on", event},
                           {"if", below(2) == 0 ? condition() : JsonObject{{"all", JsonArray()}}},
                           {"do", JsonArray(1, command())}});
        game.set("events", std::move(events));
        if (below(2) == 0)
            game.set("scripts",
                     JsonArray(1, JsonObject{{"id", "clock"}, {"do", JsonArray{command(), command()}}}));
        if (below(5) == 0)
            game.set("players", parse_json(R"({"ids": ["ann", "bob"], "start": {"bob": {"room": "r1"}}})"));
        return game;
    }

private:
    unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }
    std::string one(const std::string& prefix, unsigned count) {
        return prefix + std::to_string(below(count));
    }

    Json condition() {
        switch (below(8)) {
            case 0: return JsonObject{{"has", one("i", 2)}};
            case 1: return JsonObject{{"visited", one("r", 3)}};
            case 2: return JsonObject{{"not", JsonObject{{"room", one("r", 3)}}}};
            case 3:
            case 4: return one("f", 4);
            default: return one("!f", 4);
        }
    }

    Json command() {
        switch (below(10)) {
            case 0: return JsonObject{{"unset", one("f", 4)}};
            case 1: return JsonObject{{"lose", one("i", 2)}};
            case 2: return JsonObject{{"once", JsonArray(1, JsonObject{{"gain", one("i", 2)}})}};
            case 3: return JsonObject{{"gain", one("i", 2)}};
            case 4: return JsonObject{{"if", condition()}, {"then", JsonArray(1, command())}};
            case 5: return may_emit_ ? JsonObject{{"emit", "echo"}} : Json("Hm.");
            default: return JsonObject{{"set", one("f", 4)}};
        }
    }

    Json room(const std::string& id) {
        JsonObject exits;
        for (const std::string to : {"r0", "r1", "r2"}) {
            JsonObject exit{{"to", to}};
            if (below(4) == 0) exit.set("if", condition());
            if (to != id && below(to < id ? 2 : 6) > 0) exits.set("to_" + to, std::move(exit));
        }
        JsonArray rules;
        if (id == "r2")
            rules.emplace_back(JsonObject{{"verb", "use"},
                                          {"a", "h0"},
                                          {"if", JsonObject{{"all", JsonArray{condition(), condition()}}}},
                                          {"do", parse_json(R"([{"end": true}])")}});
        for (int count = 0; count < 2; ++count) {
            JsonObject rule{
                {"verb", "use"}, {"a", one("h", 2)}, {"if", condition()}, {"do", JsonArray(1, command())}};
            if (below(4) == 0) rule.set("b", one("i", 2));
            if (below(8) == 0) rule.find("do")->as_array().emplace_back(JsonObject{{"goto", one("r", 3)}});
            rules.emplace_back(std::move(rule));
        }
        const JsonObject hotspots{{"h0", JsonObject()}, {"h1", JsonObject{{"visible", condition()}}}};
        return JsonObject{{"id", id},
                          {"hotspots", hotspots},
                          {"exits", std::move(exits)},
                          {"on", std::move(rules)},
                          {"onEnter", JsonArray(below(4) == 0 ? 1 : 0, command())}};
    }

    std::mt19937 random_;
    bool may_emit_ = true;
};

/// No condition of these games can tell a second visit, or a second pass through a block, from the first.
std::string key_without_counts(State state) {
    for (auto& [room, count] : state.visited) count = 1;
    for (auto& [block, count] : state.counters) count = 1;
    std::ranges::sort(state.inventory);
    return logical_state_text(state);
}

std::vector<Input> every_input(const Game& game, const State& state, bool has_signals) {
    Engine engine(game);
    engine.load(state);
    const View view = engine.view();
    std::vector<Input> inputs;
    if (has_signals) inputs.emplace_back(numbered(engine.cursor() + 1));
    for (const auto& [id, script] : game.scripts) {
        if (!state.scripts.contains(id) || !state.scripts.at(id).done) inputs.emplace_back(input::Step{id});
    }
    for (const auto& [id, player] : state.players) inputs.emplace_back(input::Switch{id});
    for (const TargetView& target : view.targets) {
        inputs.emplace_back(input::Act{{"use", target.id}});
        for (const ItemView& item : view.inventory)
            inputs.emplace_back(input::Act{{"use", item.id, target.id}});
    }
    return inputs;
}

/// Nothing for a game that would take too long.
std::optional<ProofStatus> plain_search(const Game& game, bool has_signals, bool relies_on_signals) {
    Engine engine(game);
    engine.start(0);
    std::deque<State> states{engine.state()};
    ById<std::size_t> known{{key_without_counts(states.front()), 0}};
    std::vector<std::pair<std::size_t, std::size_t>> edges;
    std::set<std::size_t> live;
    for (std::size_t from = 0; from < states.size(); ++from) {
        if (states.size() > 200) return std::nullopt;
        if (states[from].done && live.insert(from).second) continue;
        for (const Input& input : every_input(game, states[from], has_signals)) {
            const std::array entries{SessionEntry{input}};
            State next = replay_entries(game, entries, {.state = states[from]}).state;
            const auto [to, is_new] = known.try_emplace(key_without_counts(next), states.size());
            if (is_new) states.push_back(std::move(next));
            if (relies_on_signals || !std::holds_alternative<SignalInput>(input))
                edges.emplace_back(from, to->second);
        }
    }
    for (std::size_t before = SIZE_MAX; std::exchange(before, live.size()) != live.size();) {
        for (const auto& [from, to] : edges) {
            if (live.contains(to)) live.insert(from);
        }
    }
    return !live.contains(0)             ? ProofStatus::unsolved
           : live.size() < states.size() ? ProofStatus::softlocks
                                         : ProofStatus::solved;
}

}  // namespace

TEST_CASE("the solver agrees with a plain search on made-up games") {
    std::map<ProofStatus, int> tally;
    for (unsigned seed = 0; seed < 80; ++seed) {
        const Json document = GameMaker(seed).make();
        INFO("seed " << seed << ": " << compact_json(document));
        const Game game = read_game(document);
        const auto closed = plain_search(game, false, false);
        const auto hostile =
            closed ? plain_search(game, true, closed == ProofStatus::unsolved) : std::nullopt;
        if (!hostile) continue;
        const Solution solution = solve(game);
        REQUIRE(to_string(solution.worlds.at(0).status()) == to_string(*closed));
        REQUIRE(to_string(solution.worlds.at(1).status()) == to_string(*hostile));
        for (const WorldProof& world : solution.worlds) {
            ++tally[world.status()];
            if (!world.witness) continue;
            const Replay replay = replay_session(game, *world.witness);
            REQUIRE((replay.state.done && !replay.divergence && !replay.impossible));
        }
    }
    for (const ProofStatus status : {ProofStatus::solved, ProofStatus::softlocks, ProofStatus::unsolved})
        CHECK(tally[status] >= 5);
}

}  // namespace reality::test
