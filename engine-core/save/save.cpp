#include "reality/engine-core/save/save.hpp"

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/save/update.hpp"

namespace reality::engine {
namespace {

constexpr std::string_view save_format = "web-scumm-save";

/// Returns the schema.
int check_envelope_shape(const Field& envelope) {
    envelope["format"].one_of({save_format});
    const auto schema = static_cast<int>(envelope["schema"].integer(3, 4));
    envelope.allow_only({"format", "schema", "gameId", "gameSaveVersion", "savedAt", "state", "variant"});
    read_id(envelope["gameId"]);
    envelope["gameSaveVersion"].integer(0);
    envelope["savedAt"].number();
    if (schema == 4) check_variant(envelope["variant"]);
    if (schema == 3 && envelope["variant"]) envelope["variant"].fail("belongs to schema 4, not 3");
    return schema;
}

void check_envelope_fits(const Game& game, const Field& envelope, const State& state) {
    const std::string& game_id = envelope["gameId"].string();
    if (game_id != game.id)
        envelope["gameId"].fail("save belongs to game " + in_quotes(game_id) + ", not " + in_quotes(game.id));
    if (envelope["gameSaveVersion"].integer() != state.version)
        envelope["gameSaveVersion"].fail("save envelope and state versions disagree");

    // A story save outlives changes to the game's `remix`, which change the story's hash.
    const Field variant = envelope["variant"];
    if (variant && variant["mode"].string() != "story" && variant["hash"].json() != game.variant["hash"]) {
        variant.fail("save belongs to the world of mode " + in_quotes(variant["mode"].string()) +
                     " and seed " + in_quotes(variant["seed"].string()) + ", not to the story");
    }
}

}  // namespace

LoadedSave read_save(const Game& game, const Json& document) {
    const Field root(document);
    LoadedSave save;
    if (root["format"]) save.report.schema = check_envelope_shape(root);
    const Field stored = save.report.schema ? root["state"] : root;
    save.state = read_state(stored);
    if (save.report.schema) check_envelope_fits(game, root, save.state);
    save.report.stored_version = save.state.version;
    save.report.stored_digest = state_digest(save.state);

    if (save.state.version != game.save_version) {
        Json migrated = stored.json();
        save.report.migrations = migrate(game, migrated.as_object());
        save.state = read_state(Field(migrated, stored.path()));
    }
    if (!game.rooms.contains(save.state.room))
        stored["room"].fail("unknown current room " + in_quotes(save.state.room));
    if (!save.state.active.empty() && !game.players.contains(save.state.active))
        stored["active"].fail("unknown active player " + in_quotes(save.state.active));
    save.report.pruned = prune(game, save.state);
    return save;
}

std::string save_text(const Game& game, const State& state, std::int64_t now_ms) {
    JsonObject envelope{{"format", save_format},
                        {"schema", 4},
                        {"gameId", game.id},
                        {"gameSaveVersion", state.version},
                        {"savedAt", now_ms}};
    envelope.set("state", state_json(state));
    envelope.set("variant", game.variant);
    return exact_json(std::move(envelope), 1) + "\n";
}

}  // namespace reality::engine
