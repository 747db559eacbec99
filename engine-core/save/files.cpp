// Kept here so that only `save/` depends on the platform.
#include "reality/platform/files.hpp"

#include "reality/codec/error.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/session/session.hpp"

namespace reality::engine {

Game read_game_file(const std::string& path) {
    const Json document = read_json_file(path, game_bytes_max);
    return naming_source(path, [&] { return read_game(document); });
}

Json read_layout_files(const Game& game, const std::string& folder) {
    JsonObject table;
    for (const auto& [id, room] : game.rooms) {
        const std::string path = (folder + "/").append(id).append(".json");
        const bool is_file_name = id.find_first_of(std::string_view("/\\:\0", 4)) == std::string::npos;
        if (!is_file_name || !native_file_system().read(path, layout_bytes_max)) continue;
        const Json& layout = table.set(id, read_json_file(path, layout_bytes_max));
        naming_source(path, [&] { read_layout(Field(layout)); });
    }
    if (table.empty())
        throw Error(folder + ": holds no layout of this game, such as " + game.start.room + ".json");
    return table;
}

Session read_session_file(const std::string& path) {
    const Json document = read_json_file(path, session_bytes_max);
    return naming_source(path, [&] { return read_session(document); });
}

}  // namespace reality::engine
