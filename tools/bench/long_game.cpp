#include "reality/tools/bench/long_game.hpp"

#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/words.hpp"
#include "reality/engine-core/game/game.hpp"

namespace reality::bench {
namespace {

constexpr std::string_view tables_by_id =
    "items characters props actors hotspots exits look talk states anims flags links";
constexpr std::string_view members_without_ids =
    "verb verbs defaultVerb availability replay source face mode eq minigame";

std::string suffix_of(int chapter) {
    return chapter == 0 ? "" : "_" + std::to_string(chapter);
}

class ChapterWriter {
public:
    ChapterWriter(const engine::Game& game, int chapter, bool is_last)
        : game_(game), chapter_(chapter), is_last_(is_last) {}

    Json copy(const Json& value, bool has_ids_as_keys = false) const {
        if (value.is_string()) return renamed(value.as_string(), chapter_);
        if (value.is_array()) {
            JsonArray items;
            for (const Json& item : value.as_array()) items.push_back(copy(item));
            return items;
        }
        if (!value.is_object()) return value;
        if (value["end"] == true && !is_last_) return JsonObject{{"cutscene", chapter_ending()}};
        JsonObject members;
        for (const auto& [key, member] : value.as_object()) {
            const auto is_among = [&, &name = key](std::string_view names) {
                return !has_ids_as_keys && holds_phrase(names, name);
            };
            members.set(has_ids_as_keys ? renamed(key, chapter_) : key,
                        is_among(members_without_ids) ? member : copy(member, is_among(tables_by_id)));
        }
        return members;
    }

private:
    // Any text without a space may be an id, or several with dots between. The players and the world stay the
    // same.
    std::string renamed(const std::string& text, int chapter) const {
        if (text.find(' ') != std::string::npos || text == "hero" || game_.players.contains(text) ||
            text.starts_with("remix."))
            return text;
        std::vector<std::string> parts;
        for (const std::string_view part : split(text, '.'))
            parts.push_back(std::string(part) + suffix_of(chapter));
        return join(parts, ".");
    }

    JsonArray chapter_ending() const {
        JsonArray commands;
        for (const auto& [player, start] : game_.players) {
            if (game_.players.size() > 1) commands.emplace_back(JsonObject{{"switchPlayer", player}});
            for (const std::string& item : player == game_.hero ? game_.start.inventory : start.inventory)
                commands.emplace_back(JsonObject{{"gain", renamed(item, chapter_ + 1)}});
            commands.emplace_back(JsonObject{{"goto", renamed(start.room, chapter_ + 1)}});
        }
        return commands;
    }

    const engine::Game& game_;
    int chapter_;
    bool is_last_;
};

void append(Json& whole, const Json& part) {
    if (part.is_array())
        whole.as_array().insert(whole.as_array().end(), part.as_array().begin(), part.as_array().end());
    if (!part.is_object()) return;
    for (const auto& [key, member] : part.as_object()) {
        if (Json* known = whole.as_object().find(key)) {
            append(*known, member);
        } else {
            whole.as_object().set(key, member);
        }
    }
}

}  // namespace

Json long_game(const Json& game, int chapters) {
    const engine::Game original = engine::read_game(game);
    Json whole;
    for (int chapter = 0; chapter < chapters; ++chapter) {
        const ChapterWriter writer(original, chapter, chapter + 1 == chapters);
        Json copy = writer.copy(game);
        if (chapter == 0) {
            whole = std::move(copy);
            continue;
        }
        JsonObject additions{{"rules", JsonObject{{"on", copy["rules"]["on"].is_array() ? copy["rules"]["on"]
                                                                                        : JsonArray()}}}};
        for (const char* member : {"rooms", "items", "characters", "events", "scripts", "reality"}) {
            if (copy.find(member)) additions.set(member, copy[member]);
        }
        for (const auto& [player, start] : original.players)
            additions.find("characters")->as_object().erase(player);
        append(whole, additions);
    }
    return whole;
}

}  // namespace reality::bench
