#include "reality/engine-core/proof/category.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/variant.hpp"

namespace reality::engine {
namespace {

/// A trigger is a kind of journal event, and any of its fields.
bool fires(const Json& trigger, const JournalEvent& event) {
    return std::ranges::all_of(trigger.as_object(), [&](const JsonMember& wanted) {
        if (wanted.key == "event") return wanted.value.text() == event.kind;
        const Json* value = event.fields.find(wanted.key);
        return value != nullptr && *value == wanted.value;
    });
}

}  // namespace

RunCategory::RunCategory(const Field& field, std::int64_t rules_version)
    : written_(field.object()), rules_version_(rules_version) {
    for (const char* trigger : {"start", "finish"}) read_id(field[trigger].required()["event"]);
    for (const char* rule : {"allowSaves", "allowPauses", "allowHints"}) field[rule].boolean_or(true);
    for (const Field& component : field["fingerprint"].items())
        components_.push_back(component.one_of({"logic", "trustedExtensions", "presentation", "engine"}));
    if (field["reload"]) field["reload"].one_of({"invalidates", "allowed"});
    if (field["realityPolicy"]) field["realityPolicy"].one_of({"forbidden", "recorded", "live"});
    if (const Field world = field["world"]) {
        if (world["policy"].one_of({"story", "fixed", "random", "daily", "mystery"}) == "fixed")
            read_id(world["fixedSeed"]);
        read_id(world["mode"]);
    }
}

ById<RunCategory> RunCategory::read_all(const Field& speedrun) {
    ById<RunCategory> categories;
    for (const Field& field : speedrun["categories"].items()) {
        if (!categories.emplace(read_id(field["id"]), RunCategory(field, speedrun["rulesVersion"].integer()))
                 .second)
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

void RunCategory::check_world_and_seed(const RunEnvelope& run) const {
    const Json& world = world_policy();
    const std::string_view policy = world.is_null() ? "story" : world["policy"].text();
    if (run.names_world()) {
        const Json& variant = run["variant"].json();
        const std::string evidence = run["worldEvidence"]["kind"].string_or("");
        if (policy == "daily" && evidence != policy)
            forbid("daily-proof-missing", "worldEvidence", "needs the day's signed token");
        if (policy == "mystery" && evidence != policy)
            forbid("mystery-commitment", "worldEvidence", "needs a signed commitment");
        const bool fits_mode = policy == "story" ? is_story(variant) : variant["mode"] == world["mode"];
        if (!fits_mode || (policy == "fixed" && variant["seed"] != world["fixedSeed"]))
            forbid("world-policy", "variant", "is not run in " + world_name(variant));
    } else if (policy != "story") {
        forbid("legacy-world-missing", "schema", "needs a world, and schema 1 names none");
    }
    const std::string fixed = "fixed:" + written_["id"].as_string();
    if (written_["seed"] == "fixed" && run.seed().string_or("") != fixed)
        forbid("seed-policy", run.seed().path(), "draws from the seed " + in_quotes(fixed));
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
        const bool resumes =
            load.json()["resume"] == true && load["from"].integer() + 1 == load["before"].integer();
        if (written_["reload"] == "invalidates" && !resumes)
            forbid("reload-forbidden", load.path(), "allows no load");
    }
}

void RunCategory::check_start_and_finish(const Replay& replay) const {
    const auto first_firing = [&](auto from, const Json& trigger) {
        return std::find_if(from, replay.journal.end(),
                            [&](const JournalEvent& event) { return fires(trigger, event); });
    };
    const auto start = first_firing(replay.journal.begin(), written_["start"]);
    if (start == replay.journal.end())
        forbid("start-trigger", "chunks",
               "starts at " + compact_json(written_["start"]) + ", which never happens");
    if (first_firing(start, written_["finish"]) == replay.journal.end())
        throw RunRefusal(RunVerdict::invalid_replay, "not-finished",
                         "chunks: the run never reaches " + compact_json(written_["finish"]));
}

void RunCategory::check_conduct(const RunEnvelope& run, const Replay& replay) const {
    const auto is_hint = [](const std::string& name) { return name.starts_with("hint:"); };
    for (std::size_t index = 0; index < replay.entries.size(); ++index) {
        if (written_["allowHints"] == false && std::ranges::any_of(replay.entries[index].record.ran, is_hint))
            forbid("hints-forbidden", RunEnvelope::entry_path(index), "allows no hint");
    }
    const std::vector<Field> stops = run["timing"]["excluded"].items();
    for (const Field& stop : stops) {
        if (written_["allowSaves"] == false && stop["kind"].string() == "save")
            forbid("saves-forbidden", stop.path(), "allows no manual save");
    }
    for (const Field& stop : stops) {
        if (written_["allowPauses"] == false && stop["kind"].string() == "pause")
            forbid("pauses-forbidden", stop.path(), "allows no pause");
    }
    for (const Field& device : run["inputsUsed"].items()) {
        const Json& allowed = written_["inputs"][device.string()];
        if (allowed == false || allowed == "forbidden")
            forbid("input-forbidden", device.path(), "does not allow " + in_quotes(device.string()));
    }
}

}  // namespace reality::engine
