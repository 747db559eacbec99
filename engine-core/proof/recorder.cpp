#include "reality/engine-core/proof/recorder.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/play/clock.hpp"
#include "reality/engine-core/play/random.hpp"
#include "reality/engine-core/proof/chain.hpp"
#include "reality/engine-core/proof/evidence.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"
#include "reality/engine-core/save/save.hpp"

namespace reality::engine {
namespace {

// The release of quest'n'click whose rules the engine follows.
constexpr std::string_view sealed_engine_version = "4.7.2";

RunCategory category_named(const Json& document, const std::string& id) {
    const ById<RunCategory> categories = RunCategory::read_all(Field(document)["speedrun"]);
    if (!categories.contains(id))
        throw Error("speedrun.categories: the game has no category " + in_quotes(id));
    return categories.at(id);
}

Json world_for_run(const Game& game, const RunCategory& category, const RunOptions& options) {
    const std::string_view policy = category.world_policy()["policy"].text();
    const bool needs_evidence = policy == "daily" || policy == "mystery";
    const std::string name = "category " + in_quotes(options.category);
    if (needs_evidence ? options.evidence["kind"] != policy : !options.evidence.is_null())
        throw Error(name + (needs_evidence ? " needs evidence of the kind " + in_quotes(policy)
                                           : " takes no evidence"));
    if (options.world_seed && policy != "random") throw Error(name + " chooses its own world");

    std::string seed =
        options.world_seed.value_or(policy == "random" ? seed_from_bytes(options.entropy) : "story");
    if (policy == "fixed") seed = category.world_policy()["fixedSeed"].text();
    if (needs_evidence) {
        check_evidence_shape(Field(options.evidence, "evidence"));
        seed = read_evidence(game, Field(options.evidence, "evidence")).seed;
    }
    return world_of_seed(game, seed, std::string(category.world_policy()["mode"].text()));
}

JsonObject fingerprint_for_run(const Json& document, const RunCategory& category, const Json& given) {
    JsonObject fingerprint = known_fingerprint(document, given);
    fingerprint.set("engine", engine_hash(sealed_engine_version));
    for (const std::string& component : category.components()) {
        if (!fingerprint.contains(component))
            throw Error("the category counts the fingerprint's " + component + ", which must be given");
    }
    for (const char* component : fingerprint_components) {
        if (!fingerprint.contains(component)) fingerprint.set(component, "");
    }
    return fingerprint;
}

JsonArray chunks_of(const Replay& replay, std::string chain) {
    JsonArray chunks;
    for (std::size_t index = 0; index < replay.entries.size(); ++index) {
        if (index % chunk_entries == 0)
            chunks.emplace_back(
                JsonObject{{"index", chunks.size()}, {"prevHash", chain}, {"entries", JsonArray()}});
        JsonObject& chunk = chunks.back().as_object();
        SessionEntry entry = replay.entries[index];
        entry.time_ms.reset();
        chain = link_hash(chain, chunk.find("entries")->as_array().emplace_back(entry_json(entry)), replay,
                          index);
        chunk.set("hash", chain);
    }
    return chunks;
}

std::pair<std::string, std::int64_t> mark_of_save(const State& state) {
    const Json* ticks = state.others.find("world");
    return {state_digest(state), ticks ? ticks->integer().value_or(0) : 0};
}

}  // namespace

RunRecorder::RunRecorder(const Json& document, const Game& game, RunOptions options)
    : category_(category_named(document, options.category)) {
    if (!game.has_layouts) throw Error("a run is timed by the rooms' layouts, and none were given");
    JsonObject head{{"format", run_format},
                    {"schema", 2},
                    {"gameId", game.id},
                    {"engineVersion", sealed_engine_version},
                    {"prngVersion", generator_version},
                    {"timingVersion", timing_version},
                    {"categoryId", options.category},
                    {"rulesVersion", category_.rules_version()},
                    {"trust", "local"}};
    head.set("fingerprint", fingerprint_for_run(document, category_, options.fingerprint));
    head.set("runSeed", category_.fixed_draw_seed().value_or(to_hex(options.entropy.substr(seed_bytes))));
    head.set("variant", world_for_run(game, category_, options));
    if (!options.evidence.is_null()) head.set("worldEvidence", std::move(options.evidence));
    if (!options.inputs_used.empty()) head.set("inputsUsed", Json::array_of(options.inputs_used));
    head_ = std::move(head);
}

Host RunRecorder::host(Host others) {
    others.draw = nullptr;
    others.seed = head_["runSeed"].as_string();
    others.records_session = true;
    others.on_rollover = [this, earlier = others.on_rollover](const Session& full) {
        keep(full);
        if (earlier) earlier(full);
    };
    return others;
}

void RunRecorder::begin(std::int64_t now_ms) {
    attempt_ = Attempt{now_ms};
}

void RunRecorder::keep(const Session& session) {
    attempt_->entries.insert(attempt_->entries.end(), session.log.begin(), session.log.end());
}

void RunRecorder::note_progress(const Engine& engine, std::int64_t now_ms) {
    if (attempt_ && engine.session() != nullptr)
        attempt_->real_ms.resize(attempt_->entries.size() + engine.session()->log.size(),
                                 now_ms - attempt_->started_at_ms);
}

void RunRecorder::note_signal(const SignalInput& signal, const std::string& jws) {
    attempt_->signal_proofs[signal.id] = {{"id", signal.id},
                                          {"sequence", signal.sequence},
                                          {"signal", signal.signal},
                                          {"source", signal.source},
                                          {"receivedAt", signal.received_at_ms},
                                          {"jws", jws},
                                          {"hash", sha256_hex(jws)},
                                          {"verdict", signal.skipped ? "skipped" : "ok"}};
}

void RunRecorder::note_save(const Engine& engine, const std::string& save, bool is_manual,
                            std::int64_t now_ms) {
    if (is_manual && !category_.allows("allowSaves")) throw Error("This category allows no manual save.");
    note_progress(engine, now_ms);
    if (attempt_->real_ms.empty()) return;
    const std::size_t entry = attempt_->real_ms.size() - 1;
    attempt_->saves[mark_of_save(read_save(engine.game(), parse_json(save)).state)] = entry;
    if (is_manual)
        attempt_->manual_saves.emplace_back(JsonObject{{"kind", "save"},
                                                       {"entry", entry},
                                                       {"atMs", now_ms - attempt_->started_at_ms},
                                                       {"durationMs", 0}});
}

void RunRecorder::note_load(const Engine& engine, const State& state) {
    if (!attempt_) throw Error("A run begins with a new game, not with a save.");
    if (!category_.allows_loads()) throw Error("This category allows no load.");
    const auto saved = attempt_->saves.find(mark_of_save(state));
    if (saved == attempt_->saves.end()) throw Error("That save was not made during this run.");
    keep(*engine.session());
    attempt_->loads.push_back({attempt_->entries.size(), saved->second});
}

// The chain is that of a replay, which is all that a judge has.
std::optional<std::string> RunRecorder::seal(const Engine& engine) const {
    if (!attempt_) return std::nullopt;
    std::vector<SessionEntry> entries = attempt_->entries;
    entries.insert(entries.end(), engine.session()->log.begin(), engine.session()->log.end());
    ReplayOptions options{.seed = head_["runSeed"].as_string(), .loads = attempt_->loads};
    Replay replay = replay_entries(engine.game(), entries, options);
    const std::optional<std::size_t> finish = category_.time(replay).finish;
    if (!finish && replay.divergence) throw Error("the run cannot be sealed: " + replay.divergence->message);
    if (!finish) return std::nullopt;
    entries.resize(*finish + 1);
    std::erase_if(options.loads, [&](const ReplayOptions::Load& load) { return load.before > *finish; });
    replay = replay_entries(engine.game(), entries, options);

    Json run = head_;
    JsonObject& members = run.as_object();
    for (const auto& [key, value] : summary_of(replay, options)) members.set(key, value);
    members.set("h0", opening_hash(run, category_.components(), category_.world_policy()));
    members.set("chunks", chunks_of(replay, run["h0"].as_string()));
    members.set("finalProof", final_proof(run));
    return canonical_json(run) + "\n";
}

JsonObject RunRecorder::summary_of(const Replay& replay, const ReplayOptions& options) const {
    const auto real_ms_at = [&](std::optional<std::int64_t> entry) {
        return entry && *entry < std::ssize(attempt_->real_ms)
                   ? Json(attempt_->real_ms[static_cast<std::size_t>(*entry)])
                   : Json();
    };
    RunTimes times = category_.time(replay);
    times.timing.set("rtaMs", real_ms_at(std::ssize(replay.entries) - 1));
    times.timing.set("excluded", attempt_->manual_saves);
    for (Json& split : times.splits) split.as_object().set("rtaMs", real_ms_at(split["entry"].integer()));
    JsonObject summary{{"timing", std::move(times.timing)},
                       {"splits", std::move(times.splits)},
                       {"finalStateHash", final_state_hash(replay.state)}};

    JsonArray loads;
    for (const ReplayOptions::Load& load : options.loads)
        loads.emplace_back(JsonObject{{"before", load.before}, {"from", load.from}});
    if (!loads.empty()) summary.set("loads", std::move(loads));
    JsonArray proofs;
    for (const SessionEntry& entry : replay.entries) {
        const auto* signal = std::get_if<SignalInput>(&entry.input);
        if (const JsonObject* proof = signal ? lookup(attempt_->signal_proofs, signal->id) : nullptr)
            proofs.emplace_back(*proof);
    }
    if (!proofs.empty()) summary.set("realitySignals", std::move(proofs));
    return summary;
}

}  // namespace reality::engine
