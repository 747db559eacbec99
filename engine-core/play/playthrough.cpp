#include "reality/engine-core/play/playthrough.hpp"

#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

using StartKind = SessionStart::Kind;

std::optional<Generator> first_generator(const Host& host, const SessionStart& start,
                                         const Playthrough* earlier) {
    if (earlier != nullptr && start.kind != StartKind::new_game) return earlier->run().generator();
    return host.seed ? std::optional(Generator(*host.seed)) : std::nullopt;
}

std::string start_name(const SessionStart& start) {
    if (start.kind == StartKind::checkpoint) return "checkpoint:" + start.checkpoint;
    return start.kind == StartKind::load ? "load" : "new";
}

State ready_to_play(State state, const SessionStart& start) {
    if (state.keep_playing && !start.continued) state.done = false;
    return state;
}

}  // namespace

State first_state(const Game& game, const SessionStart& start, std::int64_t now_ms) {
    State state{.version = game.save_version,
                .room = game.start.room,
                .inventory = game.start.inventory,
                .flags = game.start.flags,
                .unlocked = game.start.unlocked,
                .others = {{"started", now_ms}}};
    if (start.kind != StartKind::checkpoint) return state;

    const Checkpoint* point = lookup(game.checkpoints, start.checkpoint);
    if (!point) throw Error("the game has no checkpoint " + in_quotes(start.checkpoint));
    state.room = point->room;
    state.inventory = point->inventory;
    state.used = point->used;
    state.flags = point->flags;
    state.props = point->props;
    state.where = point->where;
    state.seen = point->seen;
    state.unlocked = point->unlocked.value_or(state.unlocked);
    state.active = point->active.value_or(game.hero);
    for (const auto& [id, player] : point->players) state.players[id] = {player.room, player.inventory};
    return state;
}

Playthrough::Playthrough(const Game& game, Host host, State state, SessionStart start,
                         const Playthrough* earlier)
    : host_(std::move(host)),
      world_(game, ready_to_play(std::move(state), start)),
      run_(world_, host_, read_stack(game, world_.state().guided).value_or(Stack()),
           first_generator(host_, start, earlier)),
      events_published_(earlier ? earlier->events_published_ : 0) {
    if (host_.records_session) open_session(start, world_.state());
    if (start.kind == StartKind::load) world_.journal().note_quietly("loadMade");
    world_.journal().note_quietly("sessionStarted", {{"session", start_name(start)}});
    world_.enter(world_.current_room());
    if (start.continued) world_.journal().go_on_from({start.objectives.begin(), start.objectives.end()});
    world_.commit();
    world_.set_guided(start.kind == StartKind::new_game ? opening_mark() : stack_json(run_.stack()));
}

Turn Playthrough::arrive() {
    Turn turn{.effects = {RoomEntered{world_.state().room}}, .events = publish_events(), .changed = true};
    if (const command::Guide* guide = run_.guide())
        turn.effects.emplace_back(Line{world_.state().active, guide->text});
    return turn;
}

Outcome Playthrough::admit(const SignalInput& signal) const {
    if (!signal.skipped && !world_.game().signals.contains(signal.signal)) return Outcome::unknown;
    const auto& ledger = world_.state().reality;
    if (ledger && ledger->player_id() && signal.player_id && ledger->player_id() != signal.player_id)
        return Outcome::mismatch;
    if (ledger && ledger->holds(signal.id, signal.sequence)) return Outcome::duplicate;
    // Signals whose listeners each wait on a guide pile up; the next waits until the player has caught up.
    if (run_.question() || run_.stack().size() > run_depth_max / 2) return Outcome::busy;
    return ledger && !ledger->has_room_for(signal.sequence) ? Outcome::overflow : Outcome::applied;
}

Turn Playthrough::play(const Input& input, const InputRecord* given) {
    if (const auto* signal = std::get_if<SignalInput>(&input)) {
        if (const Outcome outcome = admit(*signal); outcome != Outcome::applied) return {outcome};
    }
    if (given == nullptr && is_due_to_roll_over()) roll_over();
    if (const auto* signal = std::get_if<SignalInput>(&input)) signal_ = *signal;
    try {
        const std::size_t index = session_ ? session_->log.size() : entries_unrecorded_++;
        if (auto refusal = run_.begin({index, {.input = input, .time_ms = session_ms_}, given})) {
            abandon();
            return {.outcome = Outcome::refused, .refusal = std::move(*refusal)};
        }
        return advance(nullptr);
    } catch (...) {
        abandon();
        throw;
    }
}

Turn Playthrough::answer(const Answer& answer) {
    try {
        return advance(&answer);
    } catch (...) {
        abandon();
        throw;
    }
}

void Playthrough::abandon() {
    world_.roll_back();
    run_.abandon();
    signal_.reset();
}

Turn Playthrough::advance(const Answer* answer) {
    Turn turn = run_.advance(answer);
    if (turn.outcome == Outcome::asking) return turn;

    // The effect, the mark that says it happened and what a guide holds back become part of the save
    // together.
    write_in_book(turn);
    if (const auto signal = std::exchange(signal_, std::nullopt)) {
        auto& ledger = world_.ledger();
        if (!ledger) ledger.emplace();
        ledger->record(signal->id, signal->sequence, signal->player_id);
    }
    world_.set_guided(stack_json(run_.stack()));
    world_.commit();
    turn.events = publish_events();

    closed_entries_.clear();
    for (OpenEntry& played : run_.commit()) {
        if (!session_) break;
        if (played.entry.digest) closed_entries_.push_back(played.index);
        if (played.index == session_->log.size()) session_->log.emplace_back();
        session_->log[played.index] = std::move(played.entry);
    }
    return turn;
}

void Playthrough::write_in_book(Turn& turn) {
    const Run::Outgoing& outgoing = run_.outgoing();
    turn.is_declined = outgoing.is_declined || outgoing.is_repeat;
    ReportBook* book = world_.report_book(outgoing.is_declined);
    if (!book) return;
    if (turn.is_declined) book->decline(signal_.value().sequence);
    for (const auto& [name, values] : outgoing.reports) {
        try {
            book->add(name, values);
        } catch (const Error& error) {
            turn.failures.emplace_back(error.what());  // A game that is never linked must stay playable.
        }
    }
}

std::vector<JournalEvent> Playthrough::publish_events() {
    std::vector<JournalEvent> events = world_.journal().take_events();
    for (JournalEvent& event : events) event.sequence = ++events_published_;
    if (!session_ || !session_->journal) return events;
    std::vector<JournalEvent>& journal = *session_->journal;
    journal.insert(journal.end(), events.begin(), events.end());
    if (journal.size() > journal_events_max) {
        session_->journal.reset();
        session_->journal_truncated = true;
    }
    return events;
}

void Playthrough::relink(const std::string& player_id, std::int64_t cursor) {
    if (signal_) throw Error("cannot relink while a signal waits for an answer");
    const auto earlier = std::exchange(world_.ledger(), SignalLedger(player_id, cursor));
    // No entry says this, so a replay could take the new player's signals for another's, or for repeats.
    relinked_ = relinked_ || earlier.has_value();
}

void Playthrough::count_time(std::int64_t elapsed_ms) {
    session_ms_ = std::min(session_ms_ + elapsed_ms, safe_integer_max);
}

void Playthrough::open_session(SessionStart start, const State& base) {
    const Game& game = world_.game();
    const bool is_new = start.kind == StartKind::new_game;
    session_ = Session{.game_id = game.id,
                       .save_version = game.save_version,
                       .start = std::move(start),
                       .base = state_json(base),
                       .started_at_ms = is_new ? base.others.find("started")->integer() : std::nullopt,
                       .seed = is_new && !host_.draw ? host_.seed : std::nullopt,
                       .variant = game.variant,
                       .journal = std::vector<JournalEvent>()};
    session_ms_ = 0;
}

bool Playthrough::is_due_to_roll_over() const {
    if (!session_ || !host_.rolls_over) return false;
    // Other engines replay a guided list only within one session, so it gets time to finish.
    return relinked_ || session_->log.size() >= session_entries_max * (run_.has_open_entry() ? 2 : 1);
}

void Playthrough::roll_over() {
    if (host_.on_rollover) host_.on_rollover(*session_);
    run_.leave_session();
    relinked_ = false;
    // A replay loads the base, and a load counts a visit that was never made here.
    State base = world_.state();
    base.visited[base.room] -= 1;
    const IdSet completed = world_.journal().completed();
    open_session(
        {.kind = StartKind::load, .continued = true, .objectives = {completed.begin(), completed.end()}},
        base);
    world_.journal().go_on_from(completed);
}

}  // namespace reality::engine
