#pragma once

#include <span>

#include "reality/engine-core/play/turn.hpp"
#include "reality/engine-core/play/world.hpp"

namespace reality::engine {

/// Lists and events open at once. An event that emits itself reaches this limit.
inline constexpr std::size_t run_depth_max = 1024;
/// Commands in one input, counted afresh after each answer from the host.
inline constexpr std::size_t run_commands_max = 100'000;

/// The interpreter, for one input. Its stack is data, so it can stop at a question and go on frames later.
class Run {
public:
    Run(World& world, Host host) : world_(world), host_(std::move(host)) {}
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    // What to do. The last to be scheduled runs first.
    void schedule_list(const Commands& commands, const Room& context);
    void schedule_event(const std::string& event, const Room& context);
    /// The intro, then the `onEnter` of the room in which it ends.
    void schedule_opening();

    /// Runs until nothing is left or the host must be asked. `answer` is for the open question, if any.
    /// After an `Error`, discard the run and roll the world back.
    Turn advance(const Answer* answer);

private:
    struct ListFrame {
        std::span<const Command> rest;
        const Room* context;
        bool begun = false;
    };
    struct BranchesFrame {
        std::span<const Commands> rest;
        const Room* context;
    };
    struct ListenersFrame {
        std::span<const Listener> rest;
        const Room* context;
    };
    /// What a command does once the frames above it are finished.
    using Sequel = std::function<void()>;
    using Frame = std::variant<ListFrame, BranchesFrame, ListenersFrame, Sequel>;

    // Each takes the top frame one step on. Pushing may move the frame, so that comes last.
    void step(ListFrame& frame);
    void step(BranchesFrame& frame);
    void step(ListenersFrame& frame);
    void step(Sequel& frame);

    void execute(const Command& command, const Room& context);
    template <typename Change>
    void perform(const Change& change, const Room& context) {
        world_.apply(change, context);
    }
    void perform(const command::Say& line, const Room& context);
    void perform(const command::GoTo& go, const Room& context);
    void perform(const command::SwitchPlayer& change, const Room& context);
    void perform(const command::Emit& emit, const Room& context);
    void perform(const command::Custom& custom, const Room& context);
    void perform(const command::End& end, const Room& context);
    void perform(const command::If& test, const Room& context);
    void perform(const command::Counted& block, const Room& context);
    void perform(const command::Present& cue, const Room& context);
    void perform(const command::Play& play, const Room& context);
    void perform(const command::Hint& hint, const Room& context);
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
    void discuss(const Topic& topic, const Room& context);
    void hug(const std::string& actor_id, const Room& context);
    void go_to(const Room& room, const Json& at);
    void schedule_on_enter(const Room& room);
    void say(const std::string& who, std::string text);
    std::size_t draw_index(std::size_t count);

    World& world_;
    Host host_;
    std::vector<Frame> stack_;
    std::optional<Question> question_;
    std::function<void(const Answer&)> on_answer_;
    std::vector<Effect> effects_;
    InputRecord record_;
    std::size_t commands_run_ = 0;
    /// This run reached an ending. An earlier ending does not cut its lists short.
    bool ended_ = false;
};

}  // namespace reality::engine
