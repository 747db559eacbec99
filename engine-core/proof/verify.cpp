#include "reality/engine-core/proof/verify.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/play/routes.hpp"
#include "reality/engine-core/proof/category.hpp"
#include "reality/engine-core/proof/chain.hpp"
#include "reality/engine-core/proof/evidence.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"

namespace reality::engine {
namespace {

template <typename Kind>
bool has_entry(const RunEnvelope& run) {
    return std::ranges::any_of(
        run.entries(), [](const SessionEntry& entry) { return std::holds_alternative<Kind>(entry.input); });
}

void check_proof_is_for(const Field& proof, const SignalInput& recorded) {
    if (proof["sequence"].integer() != recorded.sequence || proof["signal"].string() != recorded.signal ||
        proof["source"].string() != recorded.source ||
        (proof["verdict"].string() == "skipped") != recorded.skipped.has_value())
        refuse_run(RunVerdict::missing_reality_proof, "signal-mismatch", proof,
                   "describes another signal than the run's entry");
    if (sha256_hex(proof["jws"].string()) != proof["hash"].string())
        refuse_run(RunVerdict::missing_reality_proof, "signal-mismatch", proof["hash"],
                   "is not the hash of jws");
}

void check_signed(const Field& jws, const SignalInput& recorded, const CheckSignal& check_signal) {
    const auto [signal, refusal] = check_signal(jws.string(), recorded);
    if (!signal || (!refusal.empty() && !recorded.skipped))
        refuse_run(RunVerdict::missing_reality_proof, "signal-signature", jws, "is refused: " + refusal);
    if (signal->id != recorded.id || signal->sequence != recorded.sequence ||
        signal->signal != recorded.signal || signal->source != recorded.source ||
        signal->received_at_ms != recorded.received_at_ms ||
        (!recorded.skipped && signal->values != recorded.values))
        refuse_run(RunVerdict::missing_reality_proof, "signal-mismatch", jws,
                   "was signed for another signal than the run's entry");
}

/// Makes the checks in the format's order, so that the first to fail gives the code that others give.
class RunJudge {
public:
    RunJudge(const RunEnvelope& run, Judgement& judgement) : run_(run), judgement_(judgement) {}

    void judge(Game game, const JsonObject& fingerprint, const ById<RunCategory>& categories,
               const CheckSignal& check_signal) {
        if (run_["gameId"].string() != game.id)
            refuse_run(
                RunVerdict::modified_game, "fingerprint", run_["gameId"],
                "the run is of game " + in_quotes(run_["gameId"].string()) + ", not " + in_quotes(game.id));
        if (!game.has_layouts)
            left_out("no-layouts", "times, splits and chunk hashes: they need the rooms' layouts");
        find_category(categories);
        const auto components = category_ ? category_->components() : run_.sealed_components();
        check_fingerprint(fingerprint, components);
        game = in_run_world(std::move(game));
        check_opening(components);
        check_signals(check_signal);
        const std::optional<Replay> replay = replayed(game);
        run_.check_final_proof();
        passed("finalProof");
        if (category_ != nullptr && replay) {
            category_->check_conduct(run_, *replay);
            passed("the rules of category " + in_quotes(run_["categoryId"].string()));
            note_transcripts(*replay);
        }
        if (judgement_.not_checked.empty()) conclude();
    }

private:
    void passed(std::string what) { judgement_.checked.push_back(std::move(what)); }

    /// The first gives the verdict its code.
    void left_out(std::string_view code, std::string what) {
        if (judgement_.not_checked.empty()) judgement_.code = code;
        judgement_.not_checked.push_back(std::move(what));
    }

    void conclude() {
        const bool is_mystery = category_->world_policy()["policy"] == "mystery";
        judgement_.code = category_->is_timed_by_wall_clock() ? "rta-unverifiable"
                          : is_mystery                        ? "mystery-unwitnessed"
                                                              : "ok";
        judgement_.verdict = judgement_.code == "ok" ? RunVerdict::valid : RunVerdict::valid_unranked;
    }

    void note_transcripts(const Replay& replay) {
        const bool wants_proof = !category_->world_policy()["codeWheel"]["proof"].is_null();
        const auto has_transcript = [](const SessionEntry& entry) { return entry.others.contains("mgt"); };
        const auto turns_wheel = [](const SessionEntry& entry) { return !code_wheel_results(entry).empty(); };
        if (std::ranges::any_of(run_.entries(), has_transcript) ||
            (wants_proof && std::ranges::any_of(replay.entries, turns_wheel)))
            left_out("minigame-unchecked", "the code wheel's transcript: the engine has no minigames");
    }

    void find_category(const ById<RunCategory>& categories) {
        if (categories.empty())
            return left_out("no-category",
                            "the category's rules, times and splits: the game has no speedrun.categories");
        category_ = lookup(categories, run_["categoryId"].string());
        if (!category_)
            refuse_run(RunVerdict::invalid_category_rule, "unknown-category", run_["categoryId"],
                       "the game has no category " + in_quotes(run_["categoryId"].string()));
        category_->check_rules_version(run_);
    }

    void check_fingerprint(JsonObject known, const std::optional<std::vector<std::string>>& components) {
        const Field engine = run_["fingerprint"]["engine"];
        const std::string own_engine = engine_hash(run_["engineVersion"].string());
        if (!engine.string().empty() && engine.string() != own_engine)
            refuse_run(RunVerdict::modified_game, "fingerprint", engine, "is not that of engineVersion");
        if (!components)
            return left_out("fingerprint-unchecked",
                            "the fingerprint: which parts count depends on the category");
        if (!known.contains("engine")) known.set("engine", own_engine);
        for (const std::string& component : *components) {
            const Field claimed = run_["fingerprint"][component];
            const Json* hash = known.find(component);
            if (!hash) {
                left_out("fingerprint-unchecked",
                         claimed.path() + ": it does not follow from the game's file, and was not given");
            } else if (claimed.json() == *hash) {
                passed(claimed.path());
            } else {
                refuse_run(RunVerdict::modified_game, "fingerprint", claimed,
                           "the run was made on another build; this one has " + compact_json(*hash));
            }
        }
    }

    void check_drawn_from_seed(const Game& game, const Json& world) const {
        Json drawn;
        try {
            drawn = world_of_seed(game, world["seed"].text(), world["mode"].as_string());
        } catch (const Error& error) {
            refuse_run(RunVerdict::invalid_replay, "world-forged", run_["variant"], error.what());
        }
        if (drawn["hash"] != world["hash"])
            refuse_run(RunVerdict::invalid_replay, "world-forged", run_["variant"],
                       "is not the world that its seed gives");
    }

    Game in_run_world(Game game) {
        const Json world = run_.names_world() ? run_["variant"].json() : story_variant(game);
        try {
            game = in_world(std::move(game), Field(world, "variant"));
        } catch (const BadWorld& bad) {
            throw RunRefusal(RunVerdict::invalid_replay, bad.code(), bad.what());
        }
        if (game.variant != world) {
            const bool is_stale = game.variant["manifestHash"] != world["manifestHash"];
            refuse_run(RunVerdict::invalid_replay, is_stale ? "world-stale" : "world-forged", run_["variant"],
                       "is not the story of this version of the game");
        }
        if (!is_story(world)) check_drawn_from_seed(game, world);
        if (category_) category_->check_world_and_seed(run_, game);
        passed("the world: " + world_name(world));
        if (category_ != nullptr && run_["worldEvidence"] && has_daily_key(game)) {
            passed("the signatures in worldEvidence");
        } else if (run_["worldEvidence"]) {
            left_out("no-keyring",
                     "the signatures in worldEvidence: they need the category, and the key in remix.daily");
        }
        return game;
    }

    void check_opening(const std::optional<std::vector<std::string>>& components) {
        // In schema 1 the components are all that a category adds, and every choice of them was tried.
        if (!components && run_.names_world()) {
            left_out("no-category", "h0: it fits no category of the story world, and the game lists none");
        } else if (!components ||
                   (category_ != nullptr && opening_hash(run_.json(), *components,
                                                         category_->world_policy()) != run_["h0"].string())) {
            refuse_run(RunVerdict::invalid_replay, "chain", run_["h0"],
                       "does not seal this run's category, fingerprint, seed and world");
        } else {
            passed("h0");
        }
        run_.check_chunks();
        passed("the order of chunks");
    }

    void check_signals(const CheckSignal& check_signal) {
        if (category_) category_->check_signals_allowed(run_);
        if (!has_entry<SignalInput>(run_)) return;
        ById<Field> proofs;
        for (const Field& proof : run_["realitySignals"].items()) proofs.emplace(proof["id"].string(), proof);
        for (std::size_t index = 0; index < run_.entries().size(); ++index) {
            const auto* signal = std::get_if<SignalInput>(&run_.entries()[index].input);
            if (!signal) continue;
            const Field* proof = lookup(proofs, signal->id);
            if (!proof)
                throw RunRefusal(RunVerdict::missing_reality_proof, "signal-missing",
                                 RunEnvelope::entry_path(index) + ": realitySignals has no proof of signal " +
                                     in_quotes(signal->id));
            check_proof_is_for(*proof, *signal);
            if (check_signal) check_signed((*proof)["jws"], *signal, check_signal);
        }
        if (check_signal) return passed("each signal's signed proof");
        left_out("no-keyring", "the signals' signatures: no keys were given");
    }

    ReplayOptions replay_options() {
        ReplayOptions options;
        for (const Field& load : run_["loads"].items()) {
            const std::int64_t before = load["before"].integer();
            const std::int64_t from = load["from"].integer();
            const bool resumes = load["resume"].boolean_or(false);
            if (from < 0 || from >= before || before > std::ssize(run_.entries()) ||
                (resumes && from + 1 != before))
                refuse_run(RunVerdict::invalid_category_rule, "foreign-load", load,
                           resumes ? "a resume must go on from the entry before it"
                                   : "loads a state that the run had not reached");
            options.loads.push_back(
                {static_cast<std::size_t>(before), static_cast<std::size_t>(from), resumes});
        }
        if (category_) category_->check_loads_allowed(run_);
        options.seed = run_.seed().optional_string();
        return options;
    }

    std::optional<Replay> replayed(const Game& game) {
        const ReplayOptions options = replay_options();
        if (!game.has_layouts && !game.routes.empty()) {
            left_out("no-layouts",
                     "the replay and all that follows from it: " + std::string(routes_need_layouts));
            return std::nullopt;
        }
        Replay replay = replay_entries(game, run_.entries(), options);
        if (const auto& divergence = replay.divergence)
            throw RunRefusal(RunVerdict::invalid_replay, "replay-diverged",
                             RunEnvelope::entry_path(divergence->entry) + ": " + divergence->message);
        passed("the replay of " + std::to_string(run_.entries().size()) + " entries");
        check_draws(replay, options);
        // A target may have left while the player walked up to it, so this is no proof of cheating.
        if (replay.impossible)
            left_out("impossible-entry", "that a player could have made " + replay.impossible->message);
        if (category_) category_->check_start_and_finish(replay);
        if (category_ != nullptr && game.has_layouts) {
            category_->check_times(run_, replay);
            passed("the times and the splits");
        }
        if (final_state_hash(replay.state) != run_["finalStateHash"].string())
            refuse_run(RunVerdict::invalid_replay, "final-state", run_["finalStateHash"],
                       "the replay ends in another state");
        passed("finalStateHash");
        if (game.has_layouts) {
            run_.check_links(replay);
            passed("each chunk's hash");
        }
        return replay;
    }

    void check_draws(const Replay& replay, const ReplayOptions& options) {
        for (std::size_t index = 0; index < run_.entries().size(); ++index) {
            const std::vector<double>& draws = replay.entries.at(index).record.draws;
            if (!options.seed && !draws.empty())
                return left_out("no-seed", "that the draws were fair: the run has no seed");
            if (draws != run_.entries()[index].record.draws)
                throw RunRefusal(RunVerdict::invalid_replay, "rnd-mismatch",
                                 RunEnvelope::entry_path(index) + ".rnd: is not what the run's seed draws");
        }
        passed("the draws against the seed");
    }

    const RunEnvelope& run_;
    Judgement& judgement_;
    const RunCategory* category_ = nullptr;
};

template <typename Checks>
Judgement judged(const Json& document, Checks checks) {
    Judgement judgement;
    try {
        const RunEnvelope run(document);
        run.check_versions();
        judgement.checked.emplace_back("the shape and the versions");
        checks(run, judgement);
        judgement.reason = judgement.not_checked.empty() ? "every check passed"
                                                         : "not checked: " + judgement.not_checked.front();
    } catch (const RunRefusal& refusal) {
        judgement.verdict = refusal.verdict();
        judgement.code = refusal.code();
        judgement.reason = refusal.what();
    }
    return judgement;
}

}  // namespace

std::string_view to_string(RunVerdict verdict) {
    constexpr std::array names{"inconclusive",  "invalid-replay",        "unsupported-version",
                               "modified-game", "invalid-category-rule", "missing-reality-proof",
                               "valid",         "valid-unranked"};
    return names.at(static_cast<std::size_t>(verdict));
}

Judgement verify_run(const Json& game, const Json& run, const CheckSignal& check_signal,
                     const RunContext& context) {
    Game content = read_game(game);
    if (!context.layouts.is_null()) add_layouts(content, Field(context.layouts, "layouts"));
    const JsonObject fingerprint = known_fingerprint(game, context.fingerprint);
    const ById<RunCategory> categories = RunCategory::read_all(Field(game)["speedrun"]);
    return judged(run, [&](const RunEnvelope& envelope, Judgement& judgement) {
        RunJudge(envelope, judgement).judge(std::move(content), fingerprint, categories, check_signal);
    });
}

Judgement verify_run_text(const Json& game, std::string_view run, const CheckSignal& check_signal,
                          const RunContext& context) {
    Json document;
    try {
        if (run.size() > run_bytes_max)
            throw Error("is larger than " + std::to_string(run_bytes_max) + " bytes");
        document = parse_json(run);
    } catch (const Error& error) {
        return {RunVerdict::invalid_replay, "envelope-shape", error.what()};
    }
    return verify_run(game, document, check_signal, context);
}

Judgement check_run(const Json& run) {
    return judged(run, [](const RunEnvelope& envelope, Judgement& judgement) {
        const Field variant = envelope["variant"];
        if (variant && variant_hash(variant.json()) != variant["hash"].string())
            refuse_run(RunVerdict::invalid_replay, "world-hash", variant["hash"],
                       "is not the hash of this world, which has been altered");
        envelope.check_chunks();
        envelope.check_final_proof();
        judgement.checked.insert(judgement.checked.end(), {"the order of chunks", "finalProof"});
        judgement.not_checked.emplace_back("all that needs the game");
        judgement.code = "no-game";
    });
}

}  // namespace reality::engine
