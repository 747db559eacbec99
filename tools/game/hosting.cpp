#include "reality/tools/game/hosting.hpp"

#include <atomic>
#include <csignal>
#include <utility>

#include "reality/codec/json/write.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/tools/game/paths.hpp"
#include "reality/transport/capi/saved_game.hpp"

namespace reality::game {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

engine::Game in_world_to_play(engine::Game game, const Arguments& arguments) {
    if (arguments.has("--world") || arguments.has("--mode"))
        return in_chosen_world(std::move(game), arguments);
    return in_world_of_save(std::move(game), path_in(arguments, "--save"));
}

Link required_link(const std::string& path) {
    auto link = read_link_file(path);
    if (!link) throw Error(path + ": no such file; reality-game pair writes it");
    return std::move(*link);
}

std::string how_to_keep_player(const std::string& player_id) {
    return "To go on with a save, run reality-game pair with --save, and send the code from an account that "
           "is "
           "linked to its player, or have it confirmed with --player=" +
           in_quotes(player_id);
}

void note_rejection(const Client& client, bool& told) {
    if (std::exchange(told, client.link_rejected()) || !told) return;
    print_note(
        ClientLogLevel::warning,
        "The bridge does not know this link, or holds it expired too early. The link is kept, in case the "
        "bridge is restored or its clock put right; otherwise run reality-game pair again");
}

ClientOptions client_options(const engine::Game& game) {
    return client_options_for(game, {.settings = {.log = print_note}});
}

void stop_client(Client& client, SystemHttp& http) {
    const std::int64_t deadline_ms = steady_clock_ms() + 1500;
    client.stop();
    for (std::int64_t sleep_ms = client.update(Moment::now());
         !client.settled() && steady_clock_ms() < deadline_ms; sleep_ms = client.update(Moment::now())) {
        http.wait(std::min(sleep_ms, deadline_ms - steady_clock_ms()));
    }
}

void catch_interruptions() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupted = true; });
}

bool was_interrupted() {
    return interrupted;
}

SessionFile::SessionFile(const Arguments& arguments) {
    if (!arguments.has("--session")) return;
    path_ = path_in(arguments, "--session");
    // It is about to be moved aside, which must not happen to a save or a link named by mistake.
    if (file_exists(*path_)) engine::read_session_file(*path_);
}

engine::Host SessionFile::host() {
    return {.records_session = path_.has_value(), .on_rollover = [this](const engine::Session& full) {
                write(full);
                begin_another();
            }};
}

void SessionFile::keep(const engine::Engine& engine) {
    // An entry that waits on a question is not whole yet.
    if (!path_ || engine.busy()) return;
    if (entries_written_ != engine.session()->log.size()) write(*engine.session());
}

void SessionFile::write(const engine::Session& session) {
    if (!entries_written_ && file_exists(*path_)) {
        const std::string target = native_file_system().target_of(*path_);
        std::string earlier;
        do earlier = target + "." + std::to_string(++last_number_);
        while (file_exists(earlier));
        native_file_system().rename(target, earlier);
    }
    replace_file(*path_, engine::session_text(session, wall_clock_ms()), FileAccess::everyone);
    entries_written_ = session.log.size();
}

}  // namespace reality::game
