#pragma once

#include "reality/config/cli/command_line.hpp"
#include "reality/engine-core/play/engine.hpp"
#include "reality/transport/client/client.hpp"
#include "reality/transport/client/system_http.hpp"

// What the commands that use a link share.
namespace reality::game {

/// In the world of `--world`, or else in the one in which `--save` was made.
engine::Game in_world_to_play(engine::Game game, const Arguments& arguments);

Link required_link(const std::string& path);
/// A sentence for someone who must pair again.
std::string how_to_keep_player(const std::string& player_id);
/// Says so on stderr when the bridge begins to reject the link. `told` remembers that it has.
void note_rejection(const Client& client, bool& told);
ClientOptions client_options(const engine::Game& game);
/// Stops the client, and gives its last acknowledgement a moment. The next run sends one that was missed.
void stop_client(Client& client, SystemHttp& http);

/// Turns SIGINT and SIGTERM into a flag.
void catch_interruptions();
bool was_interrupted();

/// Keeps `--session` up to date, if it was given. The file holds the session in progress; each earlier one,
/// from before a roll-over, a load or this run, moves to `FILE.1`, `FILE.2`…
class SessionFile {
public:
    explicit SessionFile(const Arguments& arguments);

    /// An engine's host that records for this file.
    engine::Host host();
    /// Writes the session if it has grown.
    void keep(const engine::Engine& engine);
    void begin_another() { entries_written_.reset(); }

private:
    void write(const engine::Session& session);

    std::optional<std::string> path_;
    std::optional<std::size_t> entries_written_;
    int last_number_ = 0;
};

}  // namespace reality::game
