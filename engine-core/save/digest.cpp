#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/engine-core/game/collation.hpp"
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

    return compact_json(JsonObject{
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
    });
}

std::string state_digest(const State& state) {
    std::uint32_t hash = 0x811c9dc5;  // FNV-1a, over UTF-16 units in place of bytes.
    for (const char16_t unit : to_utf16(logical_state_text(state))) hash = (hash ^ unit) * 0x01000193;
    std::string bytes;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(hash >> shift);
    return to_hex(bytes);
}

}  // namespace reality::engine
