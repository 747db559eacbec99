#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/engine-core/game/collation.hpp"
#include "reality/engine-core/play/random.hpp"
#include "reality/engine-core/save/state.hpp"

// Recorded sessions hold these digests, so every order here is part of the format.
namespace reality::engine {
namespace {

template <typename Range>
Json sorted_list(const Range& items) {
    std::vector<std::string_view> sorted(items.begin(), items.end());
    std::ranges::sort(sorted, Utf16Less());
    return Json::array_of(sorted);
}

Json collated_rows(JsonArray rows) {
    std::ranges::sort(rows, collates_before, [](const Json& row) { return row.as_array().front().text(); });
    return rows;
}

template <typename Value>
Json collated_pairs(const ById<Value>& table) {
    JsonArray rows;
    for (const auto& [key, value] : table) rows.emplace_back(JsonArray{key, value});
    return collated_rows(std::move(rows));
}

}  // namespace

std::string logical_state_text(const State& state) {
    JsonArray visible;
    for (const auto& [key, record] : state.actors) {
        if (const Json* shown = record.find("visible")) visible.emplace_back(JsonArray{key, *shown});
    }
    JsonArray scripts;
    for (const auto& [id, script] : state.scripts)
        scripts.emplace_back(
            JsonArray{id, script.step ? Json(*script.step) : Json(script.pc), script.done, script.off});
    JsonArray players;
    for (const auto& [id, player] : state.players)
        players.emplace_back(
            JsonArray{id, player.room, sorted_list(player.inventory), sorted_list(player.used)});

    JsonObject logical{
        {"room", state.room},
        {"inventory", sorted_list(state.inventory)},
        {"flags", collated_pairs(state.flags)},
        {"props", collated_pairs(state.props)},
        {"visible", collated_rows(std::move(visible))},
        {"unlocked", sorted_list(state.unlocked)},
        {"visited", collated_pairs(state.visited)},
        {"counters", collated_pairs(state.counters)},
        {"seen", sorted_list(state.seen)},
        {"used", sorted_list(state.used)},
        {"where", collated_pairs(state.where)},
        {"scripts", collated_rows(std::move(scripts))},
        {"active", state.active},
        {"players", collated_rows(std::move(players))},
        {"done", state.done},
    };
    // Only a game that uses timers has this member. Their time left is not replayed, so it stays out.
    JsonArray timers;
    for (const auto& [id, timer] : state.timers) timers.emplace_back(JsonArray{id, timer.event});
    if (!timers.empty()) logical.set("timers", collated_rows(std::move(timers)));
    return compact_json(std::move(logical));
}

std::string state_digest(const State& state) {
    const std::uint32_t hash = fnv1a(logical_state_text(state));
    std::string bytes;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(hash >> shift);
    return to_hex(bytes);
}

}  // namespace reality::engine
