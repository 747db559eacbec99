#include <algorithm>
#include <utility>

#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/words.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/save/slots.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/hosting.hpp"
#include "reality/tools/game/narration.hpp"
#include "reality/tools/game/run_file.hpp"
#include "reality/tools/game/sentence.hpp"
#include "reality/transport/capi/saved_game.hpp"
#include "reality/transport/client/system_http.hpp"

namespace reality::game {
namespace {

constexpr int frame_ms = 50;
constexpr std::int64_t wait_command_ms = 10'000;

engine::SaveSlots slots_beside(const engine::Game& game, const std::string& save_path) {
    return {game, [&](int slot) {
                return std::make_unique<engine::FileSaveStore>(
                    slot == engine::autosave_slot ? save_path : save_path + ".slot-" + std::to_string(slot));
            }};
}

int slot_number(const std::string& typed) {
    const std::int64_t slot = typed.empty() ? 1 : parse_integer(typed).value_or(0);
    if (slot < 1 || slot > engine::manual_slots_default)
        throw Error("Slots go from 1 to " + std::to_string(engine::manual_slots_default) + ".");
    return static_cast<int>(slot);
}

class Playthrough {
public:
    Playthrough(const Arguments& arguments, const engine::Game& game, RunFile& run_file)
        : run_file_(run_file),
          save_path_(path_in(arguments, "--save")),
          session_file_(arguments),
          game_(game, save_path_, sink_options(arguments)),
          slots_(slots_beside(game, save_path_)) {
        if (arguments.has("--checkpoint") && !game_.is_new())
            throw Error(save_path_ + ": exists, and --checkpoint begins a new game; name another save");
        if (!arguments.has("--link")) return;
        ClientOptions options = client_options(game);
        options.settings.log = [](ClientLogLevel, std::string_view) {};  // `tell_status` says enough.
        options.on_reset = [this] {
            may_restart_ = true;
            terminal_.print("The player was reset. Type restart for a new game.", Terminal::Tone::signal);
        };
        client_.emplace(http_.emplace(), game_, required_link(path_in(arguments, "--link")),
                        std::move(options));
    }

    void run() {
        terminal_.print(game_.is_new() ? "A new game. Type help for the commands."
                                       : "Welcome back. Type help for the commands.",
                        Terminal::Tone::aside);
        for (std::int64_t last_frame_ms = steady_clock_ms(); !is_over();) {
            const std::int64_t now_ms = steady_clock_ms();
            take(engine().tick(now_ms - std::exchange(last_frame_ms, now_ms)));
            if (client_) client_->update(Moment::now());
            tell_pending();
            save_changes();
            if (is_over()) break;
            if (const auto line = terminal_.next_line(frame_ms)) handle_line(fold_words(*line));
        }
        // Timers have run on since the last change.
        game_.note_change();
        save_changes();
        if (client_) stop_client(*client_, *http_);
        if (run_file_.recorder()) terminal_.print(run_file_.write(engine()), Terminal::Tone::aside);
        if (game_.changed()) throw Error(game_.failure().value_or(save_path_ + ": is not saved"));
    }

private:
    engine::Engine& engine() { return game_.engine(); }
    bool is_over() { return quitting_ || was_interrupted() || terminal_.has_ended(); }

    EngineSinkOptions sink_options(const Arguments& arguments) {
        engine::Host host = session_file_.host();
        host.answers_questions = true;
        return {.game_name = arguments.text("--game"),
                .host = std::move(host),
                .checkpoint = arguments.find("--checkpoint"),
                .recorder = run_file_.recorder(),
                .on_turn = [this](engine::Turn turn) { pending_turns_.push_back(std::move(turn)); },
                .log = [this](ClientLogLevel,
                              std::string_view line) { terminal_.print("⚠  " + std::string(line)); }};
    }

    void take(const engine::Turn& turn) {
        if (turn.changed) game_.note_change();
        tell(turn);
    }

    void tell(const engine::Turn& turn) {
        tell_turn(terminal_, engine(), turn);
        const auto is_ending = [](const engine::Effect& effect) {
            return std::holds_alternative<engine::Ending>(effect);
        };
        if (std::ranges::any_of(turn.effects, is_ending) && !engine().state().keep_playing) quitting_ = true;
    }

    void tell_pending() {
        for (const engine::Turn& turn : std::exchange(pending_turns_, {})) {
            if (!std::exchange(opening_, false) && !turn.effects.empty())
                terminal_.print("From the world outside:", Terminal::Tone::signal);
            tell(turn);
        }
        if (!client_) return;
        note_rejection(*client_, rejection_told_);
        if (client_->status() == status_) return;
        switch (status_ = client_->status()) {
            case ClientStatus::open: return tell_status("Linked to the world outside.");
            case ClientStatus::retrying:
                return tell_status("The bridge is out of reach; signals will wait for you.");
            case ClientStatus::revoked:
                return tell_status("The link was revoked or has expired; run reality-game pair with --save.");
            case ClientStatus::mismatch:
                return tell_status(
                    "This save belongs to another player. Type relink to make it this link's.");
            default: return;
        }
    }

    void tell_status(std::string_view line) {
        if (std::exchange(status_told_, line) != line) terminal_.print(line, Terminal::Tone::signal);
    }

    // A save that failed is tried again after the next line and at the end, and not on every frame.
    void save_changes() {
        const bool may_retry = std::exchange(got_line_, false) || is_over();
        if (game_.changed() && (may_retry || !game_.failure())) game_.save();
        session_file_.keep(engine());
        if (game_.failure() && game_.failure() != failure_told_) terminal_.print("⚠  " + *game_.failure());
        failure_told_ = game_.failure();
    }

    void handle_line(const std::string& words) {
        got_line_ = true;
        try {
            const auto space = words.find(' ');
            const std::string rest = space == std::string::npos ? "" : words.substr(space + 1);
            if (words.empty() || run_plain_command(words) ||
                run_command_with_argument(words.substr(0, space), rest))
                return;
            if (const auto question = engine().question()) return answer(*question, words);
            take(engine().act(read_sentence(engine().game(), engine().view(), words)));
        } catch (const Error& error) {
            terminal_.print(error.what(), Terminal::Tone::aside);
        }
    }

    bool run_plain_command(const std::string& words) {
        if (words == "quit" || words == "q") {
            quitting_ = true;
        } else if (words == "help") {
            tell_help(terminal_, engine().game());
        } else if (words == "look" || words == "l") {
            tell_room(terminal_, engine().view());
        } else if (words == "inventory" || words == "i") {
            tell_inventory(terminal_, engine().view());
        } else if (words == "goals") {
            tell_objectives(terminal_, engine().view());
        } else if (words == "map") {
            take(engine().open_map());
        } else if (words == "wait") {
            terminal_.print("Time passes.", Terminal::Tone::aside);
            take(engine().tick(wait_command_ms));
        } else if (words == "relink" && client_) {
            client_->relink();
        } else if (words == "restart" && std::exchange(may_restart_, false)) {
            game_.start();
            note_another_game();
        } else {
            return false;
        }
        return true;
    }

    bool run_command_with_argument(const std::string& command, const std::string& rest) {
        // The game's own verbs come first.
        if (std::ranges::count(engine().game().verbs, command, &engine::Verb::id) > 0) return false;
        if (command == "go") {
            go(rest);
        } else if (command == "switch") {
            const engine::View view = engine().view();
            take(engine().switch_player(named_thing({view.players.begin(), view.players.end()}, rest).id));
        } else if (command == "save") {
            const int slot = slot_number(rest);
            slots_.save(slot, game_.save_text(true));
            terminal_.print("Saved.", Terminal::Tone::aside);
        } else if (command == "load") {
            auto save = slots_.load(slot_number(rest));
            if (!save) throw Error("That slot is empty.");
            for (const std::string& warning : save->warnings) terminal_.print("⚠  " + warning);
            game_.load(std::move(save->state));
            note_another_game();
        } else {
            return false;
        }
        return true;
    }

    void note_another_game() {
        session_file_.begin_another();
        opening_ = true;
    }

    void go(const std::string& words) {
        if (words.empty()) throw Error("Go where?");
        const engine::View view = engine().view();
        std::vector<engine::Named> ways(view.exits.begin(), view.exits.end());
        ways.insert(ways.end(), view.places.begin(), view.places.end());
        const engine::Named& way = named_thing(ways, words);
        const auto index = static_cast<std::size_t>(&way - ways.data());
        take(index < view.exits.size() ? engine().act({view.exits[index].verb, way.id})
                                       : engine().travel(way.id));
    }

    void answer(const engine::Question& question, const std::string& words) {
        const auto answers = answers_to(question);
        const std::int64_t number = parse_integer(words).value_or(0);
        if (number >= 1 && number <= std::ssize(answers)) return take(engine().answer(answers[number - 1]));
        terminal_.print("Answer with a number:", Terminal::Tone::aside);
        tell_question(terminal_, engine());
    }

    Terminal terminal_;
    RunFile& run_file_;
    std::string save_path_;
    SessionFile session_file_;
    std::vector<engine::Turn> pending_turns_;  // Before the game, which puts its opening here.
    SavedGame game_;
    engine::SaveSlots slots_;
    std::optional<SystemHttp> http_;
    std::optional<Client> client_;
    ClientStatus status_ = ClientStatus::waiting;
    std::string_view status_told_;
    std::optional<std::string> failure_told_;
    bool rejection_told_ = false;
    /// Only after a reset, so that no stray word can replace a save.
    bool may_restart_ = false;
    bool got_line_ = false;
    bool opening_ = true;
    bool quitting_ = false;
};

}  // namespace

int run_play(const Arguments& arguments) {
    catch_interruptions();
    Content content(arguments);
    RunFile run_file(arguments, content);
    const engine::Game game =
        run_file.recorder()
            ? engine::in_world(std::move(content.game), Field(run_file.recorder()->world(), "variant"))
            : in_world_to_play(std::move(content.game), arguments);
    Playthrough(arguments, game, run_file).run();
    return exit_done;
}

}  // namespace reality::game
