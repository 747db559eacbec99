#pragma once

#include <list>

#include "reality/engine-core/play/clock.hpp"
#include "reality/engine-core/play/random.hpp"
#include "reality/engine-core/play/stack.hpp"
#include "reality/engine-core/play/turn.hpp"
#include "reality/engine-core/play/world.hpp"

namespace reality::engine {

/// Lists and events open at once. An event that emits itself reaches this limit.
inline constexpr std::size_t run_depth_max = 1024;
/// Commands in one input, counted afresh after each answer from the host.
inline constexpr std::size_t run_commands_max = 100'000;

/// An entry that is being played. Entries nest: one that waits on a `guide` stays open under later ones.
struct OpenEntry {
    /// Its place in the session's log.
    std::size_t index = 0;
    SessionEntry entry;
    /// In a replay, the answers to take in place of the host's.
    const InputRecord* given = nullptr;
    std::int64_t commands_begun = 0;
    /// How many of the given ticks have been caught up with.
    std::size_t ticks_taken = 0;
    /// The character at whom its action is aimed, and who stands still meanwhile.
    std::string held;
};

/// The interpreter. An input goes `begin`, `advance` until it no longer asks, then `commit` or `abandon`.
class Run {
public:
    /// `stack` is what a save holds of guided lists.
    Run(World& world, const Host& host, Stack stack, std::optional<Generator> generator)
        : world_(world), host_(host), stack_(std::move(stack)), generator_(generator) {}
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    /// Returns why the input leaves no entry, or nothing when it is under way. After a reason, `abandon`.
    std::optional<std::string> begin(OpenEntry entry);
    /// Runs until nothing is left, a `guide` waits or the host must be asked. `answer` is for the open
    /// question, if any. After an `Error`, `abandon`.
    Turn advance(const Answer* answer);
    /// Returns the entries that the input opened or closed.
    std::vector<OpenEntry> commit();
    void abandon();

    /// Forgets the open entries, whose session has ended. What they have left to do is kept.
    void leave_session();

    const Stack& stack() const { return stack_; }
    const std::optional<Question>& question() const { return question_; }
    /// The one that waits, if any.
    const command::Guide* guide() const;
    /// The one that ran last, or that asks.
    const Command* command() const { return command_; }
    /// A written rule answered the latest action.
    bool has_followed_rule() const { return has_followed_rule_; }
    /// In a replay: why no player could have made the latest input, or given one of its answers.
    const std::optional<std::string>& objection() const { return objection_; }
    /// The answers that the last input to be abandoned had taken.
    const InputRecord& abandoned_record() const { return abandoned_record_; }
    bool has_open_entry() const { return !open_.empty(); }
    const std::optional<Generator>& generator() const { return generator_; }
    /// The scripts that the latest input started afresh.
    const IdSet& restarted_scripts() const { return restarted_; }

    /// What the input in progress has for the bridge. It enters the save when the input is whole.
    struct Outgoing {
        /// Each with its values.
        std::vector<std::pair<std::string, JsonObject>> reports;
        bool is_declined = false;
        /// A signal that acts only once has come again.
        bool is_repeat = false;
    };
    const Outgoing& outgoing() const { return outgoing_; }

private:
    // The inputs, in inputs.cpp. Each returns as `begin` does.
    using Refusal = std::optional<std::string>;
    Refusal start(const input::Start& opening);
    Refusal start(const input::Act& act);
    Refusal start(const input::Travel& travel);
    Refusal start(const input::OpenMap& map);
    Refusal start(const input::Switch& change);
    Refusal start(const input::Step& script_step);
    Refusal start(const input::Script& script);
    Refusal start(const input::Enter& enter);
    Refusal start(const input::Timer& timer);
    Refusal start(const SignalInput& signal);
    Refusal start(const input::Ticks& ticks);
    Refusal start(const input::RouteDo& step);
    void approach(const std::string& target, const Room& room);
    void release_guide();
    bool follow_rule(const Action& action, const Room& room);
    bool look(const std::string& target, const Room& room);
    bool react(const Action& action, const Room& room);
    bool give(const std::string& item, const std::string& target, const Room& room);
    void fall_back(const std::string& verb);

    // Each takes the top frame one step on. Pushing may move the frame, so that comes last.
    void step(frame::List& list);
    void step(frame::Listeners& listeners);
    template <typename Sequel>
    void step(Sequel& top) {
        const Sequel sequel = std::move(top);
        stack_.pop_back();
        finish(sequel);
    }
    static void finish(const frame::Values&) {}
    void finish(const frame::Guide& guide);
    void finish(const frame::EnterAfterIntro& enter);
    void finish(const frame::Ending& ending);
    void finish(const frame::Conversation& talk);
    void finish(const frame::MarkSeen& mark);
    void finish(const frame::NextStep& next);
    void finish(const frame::LeaveCutscene& leave);
    void finish(const frame::CloseEntry& close);

    void execute(const Command& command, const Room& context);
    template <typename Change>
    void perform(const Change& change, const Room& context) {
        world_.apply(change, context);
    }
    void perform(const command::Say& line, const Room& context);
    void perform(const command::SetFlag& set, const Room& context);
    void perform(const command::Increment& increment, const Room& context);
    void perform(const command::GoTo& go, const Room& context);
    void perform(const command::SwitchPlayer& change, const Room& context);
    void perform(const command::ControlScript& control, const Room& context);
    void perform(const command::Emit& emit, const Room& context);
    void perform(const command::Custom& custom, const Room& context);
    void perform(const command::End& end, const Room& context);
    void perform(const command::If& test, const Room& context);
    void perform(const command::Counted& block, const Room& context);
    void perform(const command::Present& cue, const Room& context);
    void perform(const command::Play& play, const Room& context);
    void perform(const command::Hint& hint, const Room& context);
    void perform(const command::Report& report, const Room& context);
    void perform(const command::Decline& decline, const Room& context);
    // Only a script's top level waits: nothing else changes the state while a run is open.
    static void perform(const command::WaitEvent&, const Room&) {}
    static void perform(const command::WaitUntil&, const Room&) {}
    // The questions, in questions.cpp.
    void perform(const command::Choice& choice, const Room& context);
    void perform(const command::Talk& talk, const Room& context);
    void perform(const command::OpenMap& map, const Room& context);
    void perform(const command::Minigame& minigame, const Room& context);
    void perform(const command::Guide& guide, const Room& context);

    void ask(Question question, std::function<void(const Answer&)> on_answer);
    void ask_menu(Question menu, std::function<void(std::size_t)> on_pick);
    void converse(const std::string& actor, const Room& context);
    /// Whether a topic or an option is in the menu that is being shown; and marking the one picked.
    bool offer(DialogueMode mode, const std::string& key);
    void mark_picked(DialogueMode mode, const std::string& key);
    void discuss(const Topic& topic, const Room& context);
    void hug(const std::string& actor_id, const Room& context);

    // The last to be scheduled runs first.
    void schedule_list(const Commands& commands, const Room& context);
    void schedule_lists(const std::vector<Commands>& branches, const Room& context);
    void schedule_event(const std::string& event, const Room& context);
    void schedule_on_enter(const Room& room);
    /// None unless a signal began what is running.
    const JsonObject& signal_values() const;
    bool holds(const Condition& condition, const Room& context) const {
        return world_.holds(condition, context, signal_values());
    }
    void go_to(const Room& room, const Json& at);
    void say(const std::string& who, std::string text);
    /// Moves the character, and gives the time that it takes from where they stand.
    std::int64_t walk(const std::string& who, const Room& context, Point to);
    void charge(std::int64_t ms);
    bool is_in_cutscene() const;
    /// In a replay, has the routes take the ticks that they had taken by this moment.
    void catch_up(bool is_closing = false);
    std::size_t draw_index(std::size_t count);
    /// Answers and `ran` go to the innermost open entry.
    InputRecord& record() { return open_.back().entry.record; }
    void end_input();

    World& world_;
    const Host& host_;
    Stack stack_;
    std::vector<OpenEntry> open_;
    std::optional<Generator> generator_;
    /// The commands of `script` entries, which the stack points into.
    std::list<Commands> scripted_;
    /// The last fallback line of each verb.
    ById<std::size_t> last_fallbacks_;
    IdSet restarted_;

    // Of the input in progress.
    struct {
        Stack stack;
        std::vector<OpenEntry> open;
        std::optional<Generator> generator;
    } before_;
    std::size_t input_index_ = 0;
    std::vector<OpenEntry> closed_;
    const Command* command_ = nullptr;
    std::optional<Question> question_;
    std::function<void(const Answer&)> on_answer_;
    std::vector<Effect> effects_;
    Outgoing outgoing_;
    /// The `tempOnce` lines picked in this conversation.
    IdSet spoken_;
    std::size_t commands_run_ = 0;
    std::optional<std::string> objection_;
    InputRecord abandoned_record_;
    bool has_followed_rule_ = false;
    bool skipping_ = false;
    /// Lists stop after each command. An earlier ending does not cut a signal's lists short.
    bool ended_ = false;
};

}  // namespace reality::engine
