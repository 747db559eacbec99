#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/stack.hpp"
#include "reality/engine-core/save/update.hpp"

namespace reality::engine {
namespace {

class Pruner {
public:
    explicit Pruner(const Game& game) : game_(game) {}

    std::vector<std::string> run(State& state) && {
        keep_known("state.inventory", state.inventory, game_.items);
        keep_known("state.used", state.used, game_.items);
        keep_known("state.unlocked", state.unlocked, game_.places);
        keep_known("state.hero", state.positions, game_.rooms);
        keep_known("state.visited", state.visited, game_.rooms);
        keep_known("state.where character", state.where, game_.characters);
        send_home(state.where);
        keep_known("state.players", state.players, game_.players);
        for (auto& [id, player] : state.players) prune_player(id, player);
        keep_if("state.props", state.props,
                [&](const auto& prop) { return has_state(prop.first, prop.second); });
        keep_if("state.actors", state.actors, [&](const auto& actor) { return is_on_stage(actor.first); });
        keep_if("state.scripts", state.scripts,
                [&](const auto& script) { return can_resume(script.first, script.second); });
        if (!read_stack(game_, state.guided)) {
            note("state.guided", std::string(state.guided.as_array().back()["target"].text()));
            state.guided = nullptr;
        }
        return std::move(pruned_);
    }

private:
    static const std::string& id_of(const std::string& id) { return id; }
    template <typename Value>
    static const std::string& id_of(const std::pair<const std::string, Value>& entry) {
        return entry.first;
    }

    void note(const std::string& label, const std::string& id) {
        pruned_.push_back(label + " " + in_quotes(id));
    }

    template <typename Entries, typename Keep>
    void keep_if(const std::string& label, Entries& entries, Keep keep) {
        std::erase_if(entries, [&](const auto& entry) {
            if (keep(entry)) return false;
            note(label, id_of(entry));
            return true;
        });
    }

    template <typename Entries, typename Known>
    void keep_known(const std::string& label, Entries& entries, const Known& known) {
        keep_if(label, entries, [&](const auto& entry) { return known.contains(id_of(entry)); });
    }

    void send_home(ById<std::string>& where) {
        for (auto& [character, room] : where) {
            if (game_.rooms.contains(room)) continue;
            note("state.where room", room);
            room = game_.characters.at(character).home_room.value_or("");
        }
        std::erase_if(where, [&](const auto& entry) { return !game_.rooms.contains(entry.second); });
    }

    void prune_player(const std::string& id, PlayerState& player) {
        const std::string label = "state.players." + id;
        if (!game_.rooms.contains(player.room)) {
            note(label + ".room", player.room);
            player.room = game_.players.at(id).room;
        }
        keep_known(label + ".inventory", player.inventory, game_.items);
        keep_known(label + ".used", player.used, game_.items);
        keep_known(label + ".hero", player.positions, game_.rooms);
    }

    std::pair<const Room*, std::string_view> split_key(std::string_view key) const {
        const auto dot = key.find('.');
        if (dot == std::string_view::npos) return {};
        return {lookup(game_.rooms, key.substr(0, dot)), key.substr(dot + 1)};
    }

    bool has_state(std::string_view key, std::string_view state) const {
        const auto [room, id] = split_key(key);
        const Prop* prop = room ? lookup(room->props, id) : nullptr;
        return prop != nullptr && prop->states.contains(state);
    }

    bool is_on_stage(std::string_view key) const {
        const auto [room, id] = split_key(key);
        return room != nullptr &&
               (room->props.contains(id) || std::ranges::count(room->actors, id, &Actor::id) > 0);
    }

    bool can_resume(std::string_view id, const ScriptState& record) const {
        const Script* script = lookup(game_.scripts, id);
        if (!script) return false;
        if (script->route) return true;
        if (record.step) return std::ranges::count(script->step_ids, *record.step) > 0;
        return record.pc <= std::ssize(script->commands);
    }

    const Game& game_;
    std::vector<std::string> pruned_;
};

}  // namespace

std::vector<std::string> prune(const Game& game, State& state) {
    return Pruner(game).run(state);
}

}  // namespace reality::engine
