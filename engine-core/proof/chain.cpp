#include "reality/engine-core/proof/chain.hpp"

#include "reality/codec/json/parse.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"

namespace reality::engine {

std::string opening_hash(const Json& run, const std::vector<std::string>& components,
                         const Json& world_policy) {
    const bool names_world = run["schema"] == 2;
    JsonObject fingerprint;
    for (const std::string& component : components) fingerprint.set(component, run["fingerprint"][component]);
    JsonObject opening{{"fingerprint", std::move(fingerprint)},
                       {"seed", run[names_world ? "runSeed" : "seed"]}};
    for (const char* member : {"categoryId", "rulesVersion", "prngVersion", "timingVersion"})
        opening.set(member, run[member]);
    if (names_world) {
        const Json story = JsonObject{{"policy", "story"}, {"mode", "story"}};
        const Json* evidence = run.find("worldEvidence");
        opening.set("schema", 2);
        opening.set("remixAlgorithmVersion", run["variant"]["algorithmVersion"]);
        opening.set("world", JsonObject{{"hash", run["variant"]["hash"]},
                                        {"policy", world_policy.is_null() ? story : world_policy},
                                        {"evidence", evidence ? Json(canonical_hash(*evidence)) : Json()}});
    }
    return canonical_hash(std::move(opening));
}

std::string link_hash(const std::string& previous, const Json& entry, const Replay& replay,
                      std::size_t index) {
    JsonObject input = entry.as_object();
    input.erase("digest");
    input.erase("rnd");
    JsonArray events;
    for (const JournalEvent& event : replay.links.at(index).events)
        events.emplace_back(event.fields).as_object().set("kind", event.kind);
    return canonical_hash(JsonObject{{"entry", std::move(input)},
                                     {"rnd", entry.find("rnd") ? entry["rnd"] : JsonArray()},
                                     {"events", std::move(events)},
                                     {"logicalSteps", std::to_string(index + 1)},
                                     {"logicalTime", std::to_string(replay.links.at(index).time_us)}},
                          previous);
}

std::string final_state_hash(const State& state) {
    return canonical_hash(parse_json(logical_state_text(state)));
}

std::string final_proof(const Json& run) {
    JsonObject summary{{"loads", JsonArray()}, {"realitySignals", JsonArray()}};
    for (const char* member : {"timing", "splits", "finalStateHash", "loads", "realitySignals"}) {
        if (run.find(member)) summary.set(member, run[member]);
    }
    return canonical_hash(std::move(summary), run["chunks"].as_array().back()["hash"].text());
}

}  // namespace reality::engine
