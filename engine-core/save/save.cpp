#include "reality/engine-core/save/save.hpp"

#include <cmath>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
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

/// Browsers keep a manual slot as `{meta, envelope}`, or in the oldest form `{meta, state}`.
Field without_slot_record(const Json& document) {
    Field root(document);
    if (root["format"] || root["v"] || !root["meta"]) return root;
    return root["envelope"] ? root["envelope"] : root["state"].required();
}

void check_same_game(const Game& game, const Field& envelope) {
    const std::string& game_id = envelope["gameId"].string();
    if (game_id != game.id)
        envelope["gameId"].fail("save belongs to game " + in_quotes(game_id) + ", not " + in_quotes(game.id));
}

void check_versions_agree(const Field& envelope, const State& state) {
    if (envelope["gameSaveVersion"].integer() != state.version)
        envelope["gameSaveVersion"].fail("save envelope and state versions disagree");
}

/// A save with no variant is of the story.
void check_same_world(const Game& game, const Field& root) {
    const bool names_world = root["format"] && root["variant"];
    // A story save outlives changes to the game's `remix`, which change the story's hash.
    if (is_story(game.variant) && (!names_world || is_story(root["variant"].json()))) return;
    const Json saved = names_world ? root["variant"].json() : story_variant(game);
    if (saved["hash"] == game.variant["hash"]) return;
    throw WorldMismatch((names_world ? root["variant"].path() + ": " : "") + "save belongs to " +
                            world_name(saved) + ", not to " + world_name(game.variant),
                        saved);
}

LoadedSave read_stored(const Field& root) {
    LoadedSave save;
    if (root["format"]) {
        save.report.schema = check_envelope_shape(root);
        save.report.saved_at_ms = Json(std::floor(root["savedAt"].number())).integer();
    }
    save.state = read_state(save.report.schema ? root["state"] : root);
    save.report.stored_version = save.state.version;
    save.report.stored_digest = state_digest(save.state);
    return save;
}

}  // namespace

bool is_save(const Json& document) {
    if (document.find("format")) return document["format"].text() == save_format;
    if (document.find("meta"))
        return document.find("envelope") != nullptr || document.find("state") != nullptr;
    return document.find("v") != nullptr && document.find("room") != nullptr;
}

LoadedSave read_save_shape(const Json& document) {
    const Field root = without_slot_record(document);
    LoadedSave save = read_stored(root);
    if (save.report.schema) check_versions_agree(root, save.state);
    return save;
}

LoadedSave read_save(const Game& game, const Json& document) {
    const Field root = without_slot_record(document);
    LoadedSave save = read_stored(root);
    if (save.report.schema) {
        check_same_game(game, root);
        check_versions_agree(root, save.state);
    }
    check_same_world(game, root);

    const Field stored = save.report.schema ? root["state"] : root;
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

LoadedSave read_save(const Game& game, const Json& document, const std::string& source) {
    try {
        return read_save(game, document);
    } catch (const WorldMismatch& mismatch) {
        throw WorldMismatch(source + ": " + mismatch.what(), mismatch.saved_world());
    } catch (const Error& error) {
        throw Error(source + ": " + error.what());
    }
}

std::optional<std::string> pruning_warning(const SaveReport& report) {
    if (report.pruned.empty()) return std::nullopt;
    return "save adjusted after a content update: " + join(report.pruned, ", ");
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
