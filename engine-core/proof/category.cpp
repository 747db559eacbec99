#include "reality/engine-core/proof/category.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/proof/evidence.hpp"

namespace reality::engine {

RunCategory::RunCategory(const Field& field, const Field& speedrun)
    : written_(field.object()), rules_version_(speedrun["rulesVersion"].integer()) {
    for (const Field& split : speedrun["splits"].items()) {
        read_id(split["id"]);
        read_id(split["at"].required()["event"]);
        splits_.push_back(split.json());
    }
    if (field["timing"]) field["timing"].one_of({"igt", "active-igt", "rta"});
    const Json& seed = written_["seed"];
    const Json usual = seed == "daily" || seed == "mystery" ? seed : "story";
    world_policy_ = field["world"] ? field["world"].json() : JsonObject{{"policy", usual}, {"mode", usual}};
    for (const char* trigger : {"start", "finish"}) read_id(field[trigger].required()["event"]);
    for (const char* rule : {"allowSaves", "allowPauses", "allowHints"}) field[rule].boolean_or(true);
    for (const Field& component : field["fingerprint"].items())
        components_.push_back(component.one_of({"logic", "trustedExtensions", "presentation", "engine"}));
    if (field["reload"]) field["reload"].one_of({"invalidates", "allowed"});
    if (field["realityPolicy"]) field["realityPolicy"].one_of({"forbidden", "recorded", "live"});
    if (const Field world = field["world"]) {
        if (world["policy"].one_of({"story", "fixed", "random", "daily", "mystery"}) == "fixed")
            naming_source(world["fixedSeed"].path(), [&] { normal_seed(read_id(world["fixedSeed"])); });
        read_id(world["mode"]);
    }
}

ById<RunCategory> RunCategory::read_all(const Field& speedrun) {
    ById<RunCategory> categories;
    for (const Field& field : speedrun["categories"].items()) {
        if (!categories.emplace(read_id(field["id"]), RunCategory(field, speedrun)).second)
            field["id"].fail(in_quotes(field["id"].string()) + " is declared twice");
    }
    return categories;
}

void RunCategory::forbid(std::string_view code, const std::string& path, const std::string& rule) const {
    throw RunRefusal(RunVerdict::invalid_category_rule, code,
                     path + ": category " + in_quotes(written_["id"].text()) + " " + rule);
}

void RunCategory::check_rules_version(const RunEnvelope& run) const {
    if (run["rulesVersion"].integer() != rules_version_)
        refuse_run(RunVerdict::unsupported_version, "rules-version", run["rulesVersion"],
                   "the game's rules are of version " + std::to_string(rules_version_));
}

std::optional<std::string> RunCategory::fixed_draw_seed() const {
    return written_["seed"] == "fixed" ? std::optional("fixed:" + written_["id"].as_string()) : std::nullopt;
}

void RunCategory::check_evidence(const RunEnvelope& run, const Game& game) const {
    const Json& policy = world_policy_["policy"];
    const Field evidence = run["worldEvidence"];
    if (policy != "daily" && policy != "mystery") {
        if (evidence)
            refuse_run(RunVerdict::invalid_replay, "world-shape", evidence,
                       "belongs only to a daily or a mystery run");
        return;
    }
    if (run.json()["worldEvidence"]["kind"] != policy) {
        if (policy == "daily") forbid("daily-proof-missing", "worldEvidence", "needs the day's signed token");
        forbid("mystery-commitment", "worldEvidence", "needs a signed commitment");
    }
    const ProvedWorld proved = read_evidence(game, evidence);
    const Json& variant = run["variant"].json();
    if (proved.mode != world_policy_["mode"].text())
        forbid("world-policy", "worldEvidence", "is not run in mode " + in_quotes(proved.mode));
    if (proved.algorithm_version && proved.algorithm_version != variant["algorithmVersion"].integer())
        forbid("daily-proof-invalid", "worldEvidence", "had another version of the algorithm that day");
    if (proved.seed != variant["seed"].text())
        forbid(policy == "daily" ? "world-policy" : "mystery-reveal", "variant.seed",
               "was to be run with the seed " + in_quotes(proved.seed));
}

void RunCategory::check_world_and_seed(const RunEnvelope& run, const Game& game) const {
    const Json& policy = world_policy_["policy"];
    if (run.names_world()) {
        check_evidence(run, game);
        const Json& variant = run["variant"].json();
        const bool fits_mode =
            policy == "story" ? is_story(variant) : variant["mode"] == world_policy_["mode"];
        if (!fits_mode ||
            (policy == "fixed" && variant["seed"] != normal_seed(world_policy_["fixedSeed"].text())))
            forbid("world-policy", "variant", "is not run in " + world_name(variant));
    } else if (policy != "story") {
        forbid("legacy-world-missing", "schema", "needs a world, and schema 1 names none");
    }
    if (const auto fixed = fixed_draw_seed(); fixed && run.seed().string_or("") != fixed)
        forbid("seed-policy", run.seed().path(), "draws from the seed " + in_quotes(*fixed));
}

void RunCategory::check_signals_allowed(const RunEnvelope& run) const {
    if (written_["realityPolicy"] != "forbidden") return;
    for (std::size_t index = 0; index < run.entries().size(); ++index) {
        if (std::holds_alternative<SignalInput>(run.entries()[index].input))
            forbid("reality-forbidden", RunEnvelope::entry_path(index), "allows no signal");
    }
}

void RunCategory::check_loads_allowed(const RunEnvelope& run) const {
    for (const Field& load : run["loads"].items()) {
        // Resuming after the game was closed goes back to no earlier state.
        if (!allows_loads() && load.json()["resume"] != true)
            forbid("reload-forbidden", load.path(), "allows no load");
    }
}

void RunCategory::check_start_and_finish(const Replay& replay) const {
    const RunTimes times = time(replay);
    if (!times.has_started)
        forbid("start-trigger", "chunks",
               "starts at " + compact_json(written_["start"]) + ", which never happens");
    if (!times.finish)
        throw RunRefusal(RunVerdict::invalid_replay, "not-finished",
                         "chunks: the run never reaches " + compact_json(written_["finish"]));
    if (*times.finish + 1 < replay.entries.size())
        throw RunRefusal(RunVerdict::invalid_replay, "replay-diverged",
                         RunEnvelope::entry_path(*times.finish + 1) + ": comes after the finish");
}

void RunCategory::check_times(const RunEnvelope& run, const Replay& replay) const {
    const auto require = [](const Field& claimed, const JsonObject& replayed, std::string_view code) {
        for (const auto& [key, value] : replayed) {
            if (claimed.json()[key] != value)
                refuse_run(RunVerdict::invalid_replay, code, claimed[key],
                           "the replay gives " + compact_json(value));
        }
    };
    const RunTimes times = time(replay);
    require(run["timing"], times.timing, "time-mismatch");
    const std::vector<Field> splits = run["splits"].items();
    if (splits.size() != times.splits.size())
        refuse_run(RunVerdict::invalid_replay, "splits-mismatch", run["splits"],
                   "the game has " + std::to_string(times.splits.size()));
    for (std::size_t index = 0; index < splits.size(); ++index)
        require(splits[index], times.splits[index].as_object(), "splits-mismatch");
}

void RunCategory::check_code_wheel(const Replay& replay) const {
    const Json& wheel = world_policy_["codeWheel"];
    for (std::size_t index = 0; index < replay.entries.size(); ++index) {
        for (const std::string& result : code_wheel_results(replay.entries[index])) {
            if ((result == "skipped" && wheel["skip"] == false) ||
                (result == "disabled" && wheel["enabled"] == true))
                forbid("code-wheel-rule", RunEnvelope::entry_path(index),
                       "does not allow the code wheel to be " + result);
        }
    }
}

std::vector<std::string> code_wheel_results(const SessionEntry& entry) {
    const std::vector<std::string>& given = entry.record.minigame_results;
    std::vector<std::string> results;
    std::size_t place = 0;
    for (const std::string& name : entry.record.ran) {
        if (name == "minigame:code-wheel") results.push_back(place < given.size() ? given[place] : "");
        if (name.starts_with("minigame:")) ++place;
    }
    return results;
}

void RunCategory::check_conduct(const RunEnvelope& run, const Replay& replay) const {
    check_code_wheel(replay);
    const auto is_hint = [](const std::string& name) { return name.starts_with("hint:"); };
    for (std::size_t index = 0; index < replay.entries.size(); ++index) {
        if (!allows("allowHints") && std::ranges::any_of(replay.entries[index].record.ran, is_hint))
            forbid("hints-forbidden", RunEnvelope::entry_path(index), "allows no hint");
    }
    const std::vector<Field> stops = run["timing"]["excluded"].items();
    for (const Field& stop : stops) {
        if (!allows("allowSaves") && stop["kind"].string() == "save")
            forbid("saves-forbidden", stop.path(), "allows no manual save");
    }
    for (const Field& stop : stops) {
        if (!allows("allowPauses") && stop["kind"].string() == "pause")
            forbid("pauses-forbidden", stop.path(), "allows no pause");
    }
    for (const Field& device : run["inputsUsed"].items()) {
        const Json& allowed = written_["inputs"][device.string()];
        if (allowed == false || allowed == "forbidden")
            forbid("input-forbidden", device.path(), "does not allow " + in_quotes(device.string()));
    }
}

}  // namespace reality::engine
