#pragma once

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/play/engine.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/tests/support/test.hpp"

// A small game for the tests to vary, and a way to play it.
namespace reality::test {

using namespace engine;
using Strings = std::vector<std::string>;

/// `object` with the members that the JSON text `changes` gives.
inline Json overlaid(Json object, std::string_view changes) {
    const Json parsed = parse_json(changes);
    for (const auto& [key, value] : parsed.as_object()) object.as_object().set(key, value);
    return object;
}

inline Json manor_json(std::string_view changes = "{}") {
    return overlaid(parse_json(R"({
        "id": "manor", "saveVersion": 1, "hero": "ann",
        "characters": {"ann": {}, "bob": {}, "cat": {"room": "hall", "hug": "Prrr."}},
        "players": {"ids": ["ann", "bob"], "start": {"bob": {"room": "attic", "inventory": ["rope"]}}},
        "items": {"key": {}, "rope": {}, "lamp": {}},
        "map": {"places": {"roof": {"room": "attic"}}},
        "globalTalk": {"hug": "Hug", "bye": "Bye", "byeLine": "Later."},
        "rules": {"fallbacks": {"look": ["Nothing."]}},
        "reality": {"signals": [{"id": "go", "source": "hook", "once": false}, {"id": "first", "source": "hook"}]},
        "rooms": [
            {"id": "hall",
             "props": {"door": {"states": {"shut": "-", "open": "-"},
                                "anims": {"slam": {"frames": ["a", "b"], "at": {"1": [{"inc": "slams"}], "7": [{"set": "never"}]}}}}},
             "actors": {"puss": {"char": "cat"}},
             "talk": {"puss": [{"topic": "Hidden", "if": "never", "do": []}, {"topic": "Fish?", "do": [{"inc": "fish"}]}]},
             "hints": [{"until": "solved", "lines": ["Look up.", "The attic."]}],
             "events": [{"on": "echo", "do": ["hall"]}]},
            {"id": "attic", "actors": {"puss": {"char": "cat"}}, "onEnter": [{"once": ["Dusty."]}]}
        ],
        "start": {"room": "hall", "inventory": ["key"], "flags": {"n": 2, "zero": 0, "word": "yes", "blank": ""}}
    })"),
                    changes);
}

/// The members that make the signal `go` run `commands`.
inline std::string on_go(const std::string& commands, const std::string& other_members = "") {
    return R"({"events": [{"on": "go", "do": )" + commands + "}]" + (other_members.empty() ? "" : ",") +
           other_members + "}";
}

inline SignalInput numbered(std::int64_t sequence, std::string signal = "go") {
    return {"s-" + std::to_string(sequence), sequence, std::move(signal), "p-1"};
}

inline Strings lines_of(const Turn& turn) {
    Strings lines;
    for (const Effect& effect : turn.effects) {
        if (const auto* line = std::get_if<Line>(&effect)) lines.push_back(line->text);
    }
    return lines;
}

inline Game with_layouts(const Json& document, const Json& layouts) {
    Game game = read_game(document);
    add_layouts(game, Field(layouts));
    return game;
}

/// One of the public games, with the layouts in the folder of that name.
inline Game public_game(const std::string& name, const std::string& layouts) {
    const Json document = vector_json("engine/games/" + name + ".game.json");
    return with_layouts(document,
                        read_layout_files(read_game(document), vector_path("engine/layouts/" + layouts)));
}

inline Json replaced_at(Json document, const std::string& pointer, const Json& value) {
    const_cast<Json&>(*document.at_pointer(pointer)) = value;
    return document;
}

struct Manor {
    explicit Manor(std::string_view changes, Host host = {})
        : Manor(read_game(manor_json(changes)), std::move(host)) {}
    explicit Manor(Game content, Host host = {})
        : game(std::move(content)), engine(game, std::move(host)), opening(engine.start(0)) {}

    Turn go() { return engine.receive(numbered(engine.cursor() + 1)); }
    void reload() { engine.load(read_save(game, parse_json(engine.save_text(0))).state); }
    /// A part of the saved state as compact JSON, or "absent".
    std::string saved(const std::string& pointer) const {
        const Json save = parse_json(engine.save_text(0));
        const Json* part = save["state"].at_pointer(pointer);
        return part ? compact_json(*part) : "absent";
    }

    Game game;
    Engine engine;
    Turn opening;
};

}  // namespace reality::test
