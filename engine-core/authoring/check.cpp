#include "reality/engine-core/authoring/check.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/authoring/review.hpp"
#include "reality/engine-core/ir/ir.hpp"

namespace reality::engine {
namespace {

/// Whether a member that is one id or a list of them has `id`.
bool names_id(const Json& ids, const Json& id) {
    return ids == id || (ids.is_array() && std::ranges::count(ids.as_array(), id) > 0);
}

bool rule_answers(const Json& rule, const Json& action) {
    const auto takes = [&](const Json& a, const Json& b) {
        return names_id(rule["a"], a) && names_id(rule["b"], b);
    };
    return names_id(rule["verb"], action["verb"]) &&
           (takes(action["a"], action["b"]) || takes(action["b"], action["a"]));
}

class GameReview {
public:
    GameReview(const Json& game, Findings& findings)
        : root_(game), names_(game), findings_(findings), review_(names_, findings) {}

    void run() {
        findings_.attempt([&] { check_cast(); });
        findings_.attempt([&] { check_game_wide(names_.any_stage); });
        findings_.each_item(root_["rooms"], [&](const Field& room) { check_room(room); });
        findings_.each_member(root_["checkpoints"], [&](const Field& point) { check_checkpoint(point); });
        findings_.attempt([&] {
            findings_.each_item(root_["reality"]["signals"],
                                [&](const Field& signal) { check_signal(signal); });
            check_connectors(root_["reality"]["connectors"]);
        });
        review_.check_cancelled_timers();
        for (const Field& event : awaited_) {
            if (!names_.signals.contains(event.string()) && !review_.emitted().contains(event.string()))
                findings_.warning(event,
                                  in_quotes(event.string()) + " is not a signal, and nothing emits it");
        }
    }

private:
    void check_possessions(const Field& holder) {
        findings_.expect_ids(holder["room"], "room", names_.rooms);
        findings_.expect_ids(holder["inventory"], "item", names_.items);
        findings_.expect_ids(holder["used"], "item", names_.items);
        findings_.expect_ids(holder["unlocked"], "place", names_.places);
    }

    void check_players(const Field& table) {
        findings_.each_member(table, [&](const Field& player) {
            findings_.expect(player, "player", names_.players, player.key());
            check_possessions(player);
        });
    }

    void check_cast() {
        const auto check_room_id = [&](const Field& owner) {
            findings_.expect_ids(owner["room"], "room", names_.rooms);
        };
        if (root_["characters"]) findings_.expect_ids(root_["hero"], "character", names_.characters);
        findings_.expect_ids(root_["hintItem"], "item", names_.items);
        findings_.expect_ids(root_["hintVoice"], "character", names_.characters);
        findings_.each_member(root_["characters"], check_room_id);
        findings_.each_member(root_["map"]["places"], check_room_id);
        findings_.expect_ids(root_["players"]["ids"], "character", names_.characters);
        check_players(root_["players"]["start"]);
        check_possessions(root_["start"]);
    }

    void check_checkpoint(const Field& point) {
        check_possessions(point);
        check_players(point["players"]);
        findings_.expect_ids(point["active"], "player", names_.players);
        findings_.each_member(point["props"], [&](const Field& prop) {
            review_.prop_state(prop, names_.any_stage, prop.key(), prop.string());
        });
        findings_.each_member(point["where"], [&](const Field& room) {
            findings_.expect(room, "character", names_.characters, room.key());
            findings_.expect_ids(room, "room", names_.rooms);
        });
    }

    void check_game_wide(const StageNames& stage) {
        check_events_and_scripts(root_, stage);
        findings_.each_member(root_["objectives"], [&](const Field& objective) {
            review_.condition(objective["done"], stage);
            findings_.expect_ids(objective["parent"], "objective", names_.objectives);
        });
        findings_.each_item(root_["invariants"], [&](const Field& test) { review_.condition(test, stage); });
        review_.commands(root_["start"]["intro"], stage);
        findings_.each_item(root_["rules"]["on"], [&](const Field& rule) { check_rule(rule, stage); });
        findings_.each_item(root_["rules"]["kinds"], [&](const Field& reaction) {
            check_verbs(reaction["verb"]);
            check_targets(reaction["target"], stage);
            findings_.expect_ids(reaction["item"], "item", names_.items);
        });
        findings_.each_item(root_["extensions"]["commands"],
                            [&](const Field& custom) { review_.commands(custom["effects"], stage); });
    }

    void check_room(const Field& room) {
        const StageNames& stage = names_.stages.at(read_id(room["id"]));
        for (const char* table : {"props", "actors", "hotspots", "exits"})
            findings_.each_member(room[table], [&](const Field& entity) { check_entity(entity, stage); });
        findings_.each_member(room["exits"], [&](const Field& exit) {
            findings_.expect_ids(exit["to"], "room", names_.rooms);
            check_verbs(exit["verbs"]);
            review_.condition(exit["if"], stage);
        });
        findings_.each_member(room["look"],
                              [&](const Field& look) { check_target(look, look.key(), stage); });
        findings_.each_item(room["on"], [&](const Field& rule) { check_rule(rule, stage); });
        findings_.each_member(room["talk"], [&](const Field& topics) {
            check_target(topics, topics.key(), stage);
            findings_.each_item(topics, [&](const Field& topic) { check_handler(topic, stage); });
        });
        findings_.each_member(room["stage"]["links"],
                              [&](const Field& link) { review_.condition(link["if"], stage); });
        findings_.each_item(room["hints"],
                            [&](const Field& hint) { review_.condition(hint["until"], stage); });
        review_.commands(room["onEnter"], stage);
        check_events_and_scripts(room, stage);
    }

    void check_entity(const Field& entity, const StageNames& stage) {
        review_.condition(entity["visible"], stage);
        findings_.expect_ids(entity["char"], "character", names_.characters);
        findings_.each_member(entity["anims"], [&](const Field& animation) {
            findings_.each_member(animation["at"], [&](const Field& list) { review_.commands(list, stage); });
        });
    }

    void check_verbs(const Field& verbs) {
        if (root_["verbs"]) findings_.expect_ids(verbs, "verb", names_.verbs);
    }

    void check_target(const Field& place, std::string_view id, const StageNames& stage) {
        if (stage.entities.contains(id) || names_.items.contains(id) || names_.players.contains(id)) return;
        findings_.error(place, in_quotes(id) + " is not an item, a player or anything in " +
                                   (stage.room.empty() ? "a room" : "room " + in_quotes(stage.room)));
    }

    void check_targets(const Field& ids, const StageNames& stage) {
        if (!ids) return;
        for (const Field& id : ids.json().is_array() ? ids.items() : std::vector{ids})
            check_target(id, read_id(id), stage);
    }

    void check_handler(const Field& handler, const StageNames& stage) {
        review_.condition(handler["if"], stage);
        review_.commands(handler["do"].required(), stage);
    }

    void check_rule(const Field& rule, const StageNames& stage) {
        const Json& written = rule.json();
        for (const Json& id : written["a"].is_array() ? written["a"].as_array() : JsonArray(1, written["a"]))
            rules_by_object_[std::string(id.text())].push_back(&written);
        check_verbs(rule["verb"]);
        check_targets(rule["a"], stage);
        check_targets(rule["b"], stage);
        check_handler(rule, stage);
    }

    void check_events_and_scripts(const Field& owner, const StageNames& stage) {
        const auto await = [&](const Field& event, const std::string& room) {
            rooms_hearing_[read_id(event)].insert(room);
            awaited_.push_back(event);
        };
        findings_.each_item(owner["events"], [&](const Field& listener) {
            await(listener["on"], stage.room);
            review_.listen_to(listener["on"].string());
            findings_.attempt([&] { check_handler(listener, stage); });
            review_.listen_to("");
        });
        findings_.each_item(owner["scripts"], [&](const Field& script) {
            review_.condition(script["while"], stage);
            review_.commands(script["do"], stage);
            // An event wakes a waiting script wherever the player is.
            for (const Field& step : script["do"].items()) {
                if (step.json().find("waitEvent")) await(step["waitEvent"], "");
            }
            findings_.each_item(script["route"]["steps"],
                                [&](const Field& step) { review_.commands(step["do"], names_.any_stage); });
        });
    }

    void check_signal(const Field& signal) {
        const std::string name = "signal " + in_quotes(read_id(signal["id"]));
        const IdSet& rooms = rooms_hearing_[signal["id"].string()];
        if (rooms.empty()) {
            findings_.warning(signal, "nothing listens to " + name);
        } else if (!rooms.contains("") && rooms.size() < names_.rooms.size()) {
            const std::string where = rooms.size() == 1 ? "room " + in_quotes(*rooms.begin())
                                                        : std::to_string(rooms.size()) + " rooms";
            findings_.warning(signal,
                              name + " is heard only in " + where +
                                  ", and is lost if it arrives elsewhere; listen in the game's events");
        }
        if (const Field fallback = signal["fallback"]) {
            read_id(fallback["verb"]);
            if (!has_rule_for(read_id(fallback["a"]), fallback.json()) &&
                !has_rule_for(fallback["b"].string_or(""), fallback.json()))
                fallback.fail("no rule answers this action, so it cannot stand in for " + name);
        } else if (signal.json()["availability"] == "required") {
            signal.fail("required " + name + " has no fallback: name an action that gets the player past it");
        }
    }

    bool has_rule_for(const std::string& object, const Json& action) {
        return std::ranges::any_of(rules_by_object_[object],
                                   [&](const Json* rule) { return rule_answers(*rule, action); });
    }

    void check_connectors(const Field& connectors) {
        const auto check_signal_id = [&](const Field& id) {
            findings_.expect_ids(id, "signal", names_.signals);
        };
        const auto check_entry = [&](const Field& entry) { check_signal_id(entry["signal"]); };
        findings_.each_item(connectors["email"]["answers"], check_entry);
        check_signal_id(connectors["email"]["otherwise"]);
        findings_.each_item(connectors["telnet"]["commands"], check_entry);
        findings_.each_item(connectors["ssh"]["commands"], check_entry);
        for (const char* outcome : {"valid", "invalid", "expired", "revoked", "indeterminate"})
            check_signal_id(connectors["open-badge"][outcome]);
    }

    Field root_;
    GameNames names_;
    Findings& findings_;
    CommandReview review_;
    /// By event. The empty name stands for every room.
    ById<IdSet> rooms_hearing_;
    std::vector<Field> awaited_;
    ById<std::vector<const Json*>> rules_by_object_;
};

std::vector<Finding> check_game_json(const Json& game) {
    Findings findings;
    if (game.find("rooms")) findings.attempt([&] { GameReview(game, findings).run(); });
    findings.attempt([&] { read_game(game); });
    return std::move(findings).take();
}

}  // namespace

std::vector<Finding> check_game(const Json& document) {
    if (!is_ir(document)) return check_game_json(document);
    Findings refusal;
    std::optional<ConvertedIr> converted;
    refusal.attempt([&] { converted = convert_ir(document); });
    if (!converted) return std::move(refusal).take();
    std::vector<Finding> findings = check_game_json(converted->game);
    for (Finding& finding : findings) finding.path = converted->in_ir_terms(finding.path);
    return findings;
}

}  // namespace reality::engine
