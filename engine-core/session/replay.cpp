#include "reality/engine-core/session/replay.hpp"

#include <algorithm>
#include <memory>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/play/playthrough.hpp"
#include "reality/engine-core/play/routes.hpp"
#include "reality/engine-core/save/update.hpp"

namespace reality::engine {
namespace {

class Replayer {
public:
    Replayer(const Game& game, std::span<const SessionEntry> entries, const ReplayOptions& options)
        : game_(game), entries_(entries), seed_(options.seed) {
        for (const ReplayOptions::Load& load : options.loads) {
            const auto [before, from, resumes] = load;
            if (from >= before)
                throw Error("the load before entry " + std::to_string(before) + " is of entry " +
                            std::to_string(from) + ", which is not earlier");
            loads_.emplace(before, load);
            kept_[from] = {};
        }
    }

    Replay run(State state, const SessionStart& start) && {
        begin(std::move(state), start);
        const bool is_new = start.kind == SessionStart::Kind::new_game;
        if (!is_new) keep_events(playthrough_->arrive());
        for (std::size_t index = 0; index < entries_.size() && !result_.divergence; ++index) {
            const bool opens = std::holds_alternative<input::Start>(entries_[index].input);
            if (opens == (is_new && index == 0)) {
                play(index);
            } else {
                diverge(index, opens ? "only the first entry of a new game can be a start"
                                     : "a new game must begin with a start entry");
            }
        }
        if (!result_.divergence) load_before(entries_.size());
        keep_log();
        result_.state = playthrough_->world().state();
        return std::move(result_);
    }

private:
    void begin(State state, const SessionStart& start) {
        if (playthrough_) keep_log();
        playthrough_ = std::make_unique<Playthrough>(
            game_, Host{.seed = seed_, .records_session = true, .clock = &clock_, .follows_paths = false},
            std::move(state), start, playthrough_.get());
    }

    void keep_log() {
        const auto& log = playthrough_->session()->log;
        result_.entries.insert(result_.entries.end(), log.begin(), log.end());
    }

    void keep_events(const Turn& turn) {
        result_.journal.insert(result_.journal.end(), turn.events.begin(), turn.events.end());
    }

    void add_to_link(const Turn& turn) {
        std::vector<JournalEvent>& events = result_.links.back().events;
        for (const JournalEvent& event : turn.events)
            events.insert(events.end() - (event.has_cause ? 1 : 0), event);
    }

    Divergence about(std::size_t index, const std::string& cause) const {
        return {index,
                "entry " + std::to_string(index) + " (" + describe(entries_[index].input) + "): " + cause};
    }

    void diverge(std::size_t index, const std::string& cause) { result_.divergence = about(index, cause); }

    void load_before(std::size_t index) {
        for (auto [load, end] = loads_.equal_range(index); load != end; ++load) {
            State state = kept_.at(load->second.from);
            prune(game_, state);
            begin(std::move(state), {SessionStart::Kind::load});
            const Turn turn = playthrough_->arrive();
            keep_events(turn);
            if (!load->second.resumes) add_to_link(turn);
        }
    }

    void play(std::size_t index) {
        load_before(index);
        const std::int64_t ticks_before = playthrough_->world().ticks();
        Turn turn;
        try {
            turn = playthrough_->play(entries_[index].input, &entries_[index].record);
        } catch (const Error& error) {
            return diverge(index, error.what());
        }
        if (turn.outcome == Outcome::refused) return diverge(index, turn.refusal);
        if (turn.outcome != Outcome::applied)
            return diverge(index, "the signal's outcome is " + std::string(to_string(turn.outcome)));
        ticks_replayed_ += playthrough_->world().ticks() - ticks_before;
        if (ticks_replayed_ > replayed_ticks_max) return diverge(index, too_many_ticks());
        if (const auto& objection = playthrough_->run().objection(); objection && !result_.impossible)
            result_.impossible = about(index, *objection);
        keep_events(turn);
        result_.links.push_back({.time_us = clock_.time_us(), .active_us = clock_.active_us()});
        add_to_link(turn);
        if (kept_.contains(index)) kept_[index] = playthrough_->world().state();

        // An entry that waited on a guide gets its digest only now, after the entries inside it.
        for (const std::size_t closed : playthrough_->closed_entries()) {
            const std::size_t recorded_index = result_.entries.size() + closed;
            const auto& recorded = entries_[recorded_index].digest;
            const auto& replayed = playthrough_->session()->log[closed].digest;
            if (!recorded || recorded == replayed) continue;
            return diverge(
                recorded_index,
                "the digest is " + replayed.value_or("") + ", recorded as " +
                    (is_made_of(*recorded, "") && recorded->size() == 8 ? *recorded : in_quotes(*recorded)));
        }
    }

    const Game& game_;
    std::span<const SessionEntry> entries_;
    std::optional<std::string> seed_;
    /// By the entry before which each was made.
    std::multimap<std::size_t, ReplayOptions::Load> loads_;
    LogicalClock clock_;
    std::int64_t ticks_replayed_ = 0;
    /// The states that are loaded later, by entry.
    std::map<std::size_t, State> kept_;
    std::unique_ptr<Playthrough> playthrough_;
    Replay result_;
};

State base_state(const Game& game, const Session& session) {
    State state = read_state(Field(session.base, "session.base"));
    // A rollover is no load: what a load would prune, such as a hidden hotspot, stayed in the game.
    const auto is_known = [&](const auto& player) { return game.rooms.contains(player.second.room); };
    if (session.start.continued && state.version == game.save_version && game.rooms.contains(state.room) &&
        std::ranges::all_of(state.players, is_known))
        return state;
    return naming_source("session.base", [&] { return read_save(game, session.base).state; });
}

bool is_save_event(const JournalEvent& event) {
    return event.kind == "saveMade";
}

std::optional<std::string> compare_journals(std::vector<JournalEvent> replayed,
                                            std::vector<JournalEvent> recorded) {
    const auto [ours, theirs] = std::ranges::mismatch(replayed, recorded);
    if (ours == replayed.end() && theirs == recorded.end()) return std::nullopt;
    // Sessions from 0.1.0 mark the save after a switch only at a later input.
    if (ours != replayed.end() && is_save_event(*ours) && ours - replayed.begin() >= 2 &&
        ours[-2].kind == "playerSwitched") {
        std::erase_if(replayed, is_save_event);
        std::erase_if(recorded, is_save_event);
        return compare_journals(std::move(replayed), std::move(recorded));
    }
    const auto shown = [](const JournalEvent& event) {
        return event.kind + " " + compact_json(event.fields);
    };
    return "journal[" + std::to_string(theirs - recorded.begin()) + "] is " +
           (ours == replayed.end() ? "missing" : shown(*ours)) +
           (theirs == recorded.end() ? ", and was not recorded" : ", recorded as " + shown(*theirs));
}

}  // namespace

Replay replay_session(const Game& game, const Session& session) {
    if (!session.game_id.empty() && session.game_id != game.id)
        throw Error("game: session belongs to game " + in_quotes(session.game_id) + ", not " +
                    in_quotes(game.id));
    const bool of_story = session.variant.is_null() || is_story(session.variant);
    if (of_story ? !is_story(game.variant) : session.variant["hash"] != game.variant["hash"]) {
        const Json variant = of_story ? story_variant(game) : session.variant;
        Session in_its_world = session;
        in_its_world.variant = variant;
        return replay_session(in_world(game, Field(variant, "session.variant")), in_its_world);
    }

    const bool loads = session.start.kind == SessionStart::Kind::load;
    State state = loads ? base_state(game, session)
                        : first_state(game, session.start, session.started_at_ms.value_or(0));
    Replay replay = Replayer(game, session.log, {}).run(std::move(state), session.start);
    if (!replay.divergence && session.journal)
        replay.journal_difference = compare_journals(replay.journal, *session.journal);
    return replay;
}

Replay replay_entries(const Game& game, std::span<const SessionEntry> entries, const ReplayOptions& options) {
    const SessionStart start{options.state ? SessionStart::Kind::load : SessionStart::Kind::new_game};
    return Replayer(game, entries, options)
        .run(options.state ? *options.state : first_state(game, start, 0), start);
}

}  // namespace reality::engine
