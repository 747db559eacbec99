#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/save/update.hpp"

namespace reality::engine {
namespace {

/// What one step does to one kind of name. Each method takes a member of the state, or nullptr if absent.
class Renaming {
public:
    Renaming(std::string kind, const Json& renames, const Json& drops, IdSet& changes)
        : kind_(std::move(kind)), renames_(&renames), changes_(&changes) {
        for (std::size_t i = 0; drops.is_array() && i < drops.as_array().size(); ++i)
            drops_.emplace(drops.as_array()[i].text());
    }

    void value(Json* name) const {
        if (name) *name = renamed(name->as_string());
    }

    /// A list loses the old names that are dropped.
    void items(Json* list) const {
        if (!list) return;
        JsonArray kept;
        for (const Json& item : list->as_array()) {
            if (!dropped(item.as_string())) kept.emplace_back(renamed(item.as_string()));
        }
        *list = std::move(kept);
    }

    /// A table loses the new names that are dropped.
    void keys(Json* table) const {
        rebuild(table, [&](const std::string& key) { return renamed(key); });
    }

    /// The room in `<room>.<id>`.
    void key_prefixes(Json* table) const {
        rebuild(table, [&](const std::string& key) {
            const auto dot = key.find('.');
            return dot == std::string::npos ? key : renamed(key.substr(0, dot)) + key.substr(dot);
        });
    }

    /// The player in `dialogue.<mode>.<key>@<player>`.
    void dialogue_players(Json* seen) const {
        rebuild(seen, [&](const std::string& key) {
            const auto at = key.rfind('@');
            const bool has_player = at != std::string::npos && (key.starts_with("dialogue.once.") ||
                                                                key.starts_with("dialogue.showOnce."));
            return has_player ? key.substr(0, at + 1) + renamed(key.substr(at + 1)) : key;
        });
    }

private:
    template <typename Rename>
    void rebuild(Json* table, Rename rename) const {
        if (!table) return;
        JsonObject kept;
        for (const auto& [key, entry] : table->as_object()) {
            std::string new_key = rename(key);
            if (!dropped(new_key)) kept.set(std::move(new_key), entry);
        }
        *table = std::move(kept);
    }

    std::string renamed(const std::string& name) const {
        const Json* new_name = renames_->find(name);
        if (!new_name) return name;
        changes_->insert("renamed " + kind_ + " " + in_quotes(name) + " to " + in_quotes(new_name->text()));
        return new_name->as_string();
    }

    bool dropped(const std::string& name) const {
        if (!drops_.contains(name)) return false;
        changes_->insert("dropped " + kind_ + " " + in_quotes(name));
        return true;
    }

    std::string kind_;
    const Json* renames_;
    IdSet drops_;
    IdSet* changes_;
};

template <typename Visit>
void for_each_entry(Json* table, Visit visit) {
    if (!table) return;
    JsonObject& entries = table->as_object();
    for (const auto& entry : entries) visit(entry.key, *entries.find(entry.key));
}

IdSet apply_step(const Json& step, JsonObject& state) {
    IdSet changes;
    const Json nothing;
    const auto renaming = [&](std::string kind, std::string_view renames, std::string_view drops = {}) {
        return Renaming(std::move(kind), step[renames], drops.empty() ? nothing : step[drops], changes);
    };
    renaming("flag", "renameFlag", "dropFlag").keys(state.find("flags"));

    const Renaming items = renaming("item", "renameItem", "dropItem");
    const Renaming rooms = renaming("room", "renameRoom");
    const auto update_player = [&](JsonObject& player) {
        items.items(player.find("inventory"));
        items.items(player.find("used"));
        rooms.value(player.find("room"));
        rooms.keys(player.find("hero"));
    };
    update_player(state);
    for_each_entry(state.find("players"),
                   [&](const auto&, Json& player) { update_player(player.as_object()); });
    rooms.keys(state.find("visited"));
    rooms.key_prefixes(state.find("props"));
    rooms.key_prefixes(state.find("actors"));
    for_each_entry(state.find("where"), [&](const auto&, Json& room) { rooms.value(&room); });

    renaming("prop", "renameProp").keys(state.find("props"));
    renaming("actor", "renameActor").keys(state.find("actors"));
    renaming("place", "renamePlace").items(state.find("unlocked"));
    renaming("counter", "renameCounter", "dropCounter").keys(state.find("counters"));
    renaming("seen", "renameSeen", "dropSeen").keys(state.find("seen"));
    renaming("script", "renameScript", "dropScript").keys(state.find("scripts"));
    for_each_entry(state.find("scripts"), [&](const std::string& id, Json& script) {
        Renaming("script step", step["renameScriptStep"][id], nothing, changes)
            .value(script.as_object().find("step"));
    });
    renaming("character", "renameCharacter").keys(state.find("where"));
    const Renaming players = renaming("player", "renamePlayer");
    players.value(state.find("active"));
    players.keys(state.find("players"));
    players.dialogue_players(state.find("seen"));
    renaming("timer", "renameTimer", "dropTimer").keys(state.find("timers"));
    if (Json* guided = state.find("guided")) {
        for (Json& frame : guided->as_array()) {
            if (frame["room"].is_string()) rooms.value(frame.as_object().find("room"));
        }
    }
    return changes;
}

}  // namespace

std::vector<MigrationReport> migrate(const Game& game, JsonObject& state) {
    const auto stored = static_cast<std::int64_t>(state.find("v")->as_number());
    const auto refusal = [&](const std::string& cause) {
        return Error("save version " + std::to_string(stored) + " cannot be migrated to " +
                     std::to_string(game.save_version) + ": " + cause);
    };
    if (stored > game.save_version) throw refusal("the save is newer than the game");
    if (game.save_version - stored > migration_steps_max)
        throw refusal("the limit is " + std::to_string(migration_steps_max) + " steps");

    std::vector<MigrationReport> reports;
    for (std::int64_t version = stored; version < game.save_version; ++version) {
        const auto step = game.migrations.find(version);
        if (step == game.migrations.end())
            throw refusal("the game has no migration from " + std::to_string(version));
        const IdSet changes = apply_step(step->second, state);
        reports.push_back({version, {changes.begin(), changes.end()}});
        state.set("v", version + 1);
    }
    return reports;
}

}  // namespace reality::engine
