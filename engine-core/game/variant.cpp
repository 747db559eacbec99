#include "reality/engine-core/game/variant.hpp"

#include <algorithm>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/remix.hpp"

namespace reality::engine {
namespace {

constexpr std::string_view remix_algorithm = "web-scumm-remix-1";

template <typename Check>
void refusing_as(const char* code, Check check) {
    try {
        check();
    } catch (const Error& error) {
        throw BadWorld(code, error.what());
    }
}

void check_group_order(const Field& dimension, const Field& value) {
    const std::vector<std::string> order = read_ids(value);
    if (!std::ranges::is_permutation(order, read_ids(dimension["groups"])))
        value.fail("must list each of the dimension's groups once");
}

void check_assignment(const Game& game, const Field& remix, const Field& dimension, const Field& value) {
    if (value.json() == assignment_of(dimension, dimension["story"])) return;
    if (dimension["kind"].string() == "puzzle-order") return check_group_order(dimension, value);
    if (std::ranges::count(values_of_dimension(game, remix, dimension), value.json()) == 0)
        value.expected("one of the values of " + dimension.path());
}

/// The dimensions that the variant's mode lets vary.
IdSet varying_dimensions(const Field& remix, const Field& mode) {
    if (mode.string() == "story") return {};
    for (const Field& offered : remix["modes"].items()) {
        if (offered["id"].string() != mode.string()) continue;
        const std::vector<std::string> ids = read_ids(offered["dimensions"]);
        return {ids.begin(), ids.end()};
    }
    mode.fail("the game has no mode " + in_quotes(mode.string()));
}

void check_assignments(const Game& game, const Field& remix, const Field& variant, const Json& story) {
    const Field assignments = variant["assignments"];
    for (const Field& value : assignments.members()) {
        if (!story.find(value.key())) value.fail("the game has no such dimension");
    }
    const IdSet varying = varying_dimensions(remix, variant["mode"]);
    for (const Field& dimension : remix["dimensions"].items()) {
        const std::string& id = dimension["id"].string();
        check_assignment(game, remix, dimension, assignments[id]);
        if (!varying.contains(id) && assignments[id].json() != story[id])
            assignments[id].fail("does not vary in mode " + in_quotes(variant["mode"].string()));
    }
}

void check_constraints(const Game& game, const Field& remix, const Field& assignments) {
    if (const auto broken = broken_constraint(game, remix, assignments.object()))
        assignments.fail("break " + *broken);
    for (const Field& dimension : remix["dimensions"].items()) {
        if (dimension["kind"].string() != "puzzle-order") continue;
        const std::vector<std::string> order = read_ids(assignments[dimension["id"].string()]);
        for (const Field& edge : dimension["graph"].items()) {
            const auto [earlier, later] = read_pair(edge);
            if (std::ranges::find(order, earlier.string()) > std::ranges::find(order, later.string()))
                assignments.fail("break " + edge.path());
        }
    }
}

void check_stored_world(const Game& game, const Field& remix, const Field& variant, const Json& story) {
    refusing_as("world-shape", [&] { check_variant(variant); });
    refusing_as("world-hash", [&] {
        if (variant["hash"].string() != variant_hash(variant.json()))
            variant["hash"].fail("is not the hash of this world, which has been altered");
    });
    // As with saves, the story outlives changes to the game's `remix`.
    if (is_story(variant.json()) && variant["manifestHash"].json() != story["manifestHash"]) return;
    refusing_as("world-algorithm", [&] {
        variant["algorithm"].one_of({remix_algorithm});
        if (variant["algorithmVersion"].integer() != 1) variant["algorithmVersion"].expected("1");
    });
    refusing_as("world-stale", [&] {
        if (variant["manifestHash"].json() != story["manifestHash"])
            variant["manifestHash"].fail("this world was made for another version of the game's remix");
    });
    refusing_as("world-value", [&] { check_assignments(game, remix, variant, story["assignments"]); });
    if (is_story(variant.json())) return;
    refusing_as("world-constraint", [&] { check_constraints(game, remix, variant["assignments"]); });
}

/// The start flags by which rules learn of a value that is not the story's.
ById<Json> world_flags(const Field& dimension, const Json& value) {
    if (!dimension["logical"].boolean_or(true) || value == assignment_of(dimension, dimension["story"]))
        return {};
    const std::string flag = "remix." + dimension["id"].string();
    const std::string& kind = dimension["kind"].string();
    if (kind == "coupled") {
        const auto index = static_cast<std::size_t>(value.as_number());
        return {{flag, read_flag_value(dimension["pairs"].items().at(index)["answer"])}};
    }
    if (kind != "puzzle-order") return {{flag, value}};
    const std::vector<std::string> groups = read_ids(Field(value));
    ById<Json> flags{{flag, join(groups, ">")}};
    for (std::size_t position = 0; position < groups.size(); ++position)
        flags[flag + "." + groups[position]] = position;
    return flags;
}

void move_to_world(Game& game, const Field& variant) {
    const Json written = game.remix.is_null() ? JsonObject() : game.remix;
    const Field remix(written, "remix");
    const Json story = story_variant(game);
    check_stored_world(game, remix, variant, story);
    const Json& next = is_story(variant.json()) ? story : variant.json();
    for (const Field& dimension : remix["dimensions"].items()) {
        const std::string& id = dimension["id"].string();
        const Json& before = game.variant["assignments"][id];
        const Json& after = next["assignments"][id];
        if (before == after) continue;
        for (const auto& flag : world_flags(dimension, before)) game.start.flags.erase(flag.first);
        for (const auto& [flag, value] : world_flags(dimension, after)) game.start.flags[flag] = value;
        if (dimension["kind"].string() != "actor-start") continue;
        const auto character = game.characters.find(read_id(dimension["actor"]));
        if (character == game.characters.end()) dimension["actor"].expected("one of the game's characters");
        character->second.home_room = after.text();
    }
    game.variant = next;
}

}  // namespace

Json story_variant(const Field& remix) {
    const Json no_remix = JsonObject{{"algorithm", remix_algorithm},
                                     {"constraints", JsonArray()},
                                     {"dimensions", JsonArray()},
                                     {"modes", JsonArray()},
                                     {"schema", 1}};
    JsonObject assignments;
    for (const Field& dimension : remix["dimensions"].items())
        assignments.set(read_id(dimension["id"]), assignment_of(dimension, dimension["story"]));
    const std::string manifest =
        naming_source("remix", [&] { return canonical_json(remix ? remix.json() : no_remix); });
    JsonObject variant{{"seed", "story"},       {"algorithm", remix_algorithm},
                       {"algorithmVersion", 1}, {"manifestHash", sha256_hex(manifest)},
                       {"mode", "story"},       {"assignments", std::move(assignments)}};
    variant.set("hash", variant_hash(variant));
    return variant;
}

Json story_variant(const Game& game) {
    JsonObject members;
    if (!game.remix.is_null()) members.set("remix", game.remix);
    const Json root = std::move(members);
    return story_variant(Field(root)["remix"]);
}

bool is_story(const Json& variant) {
    return variant["mode"].text() == "story";
}

std::string world_name(const Json& variant) {
    if (is_story(variant)) return "the story";
    return "the world of mode " + in_quotes(variant["mode"].text()) + " and seed " +
           in_quotes(variant["seed"].text());
}

void check_variant(const Field& variant) {
    variant.required().allow_only(
        {"seed", "algorithm", "algorithmVersion", "manifestHash", "mode", "assignments", "hash"});
    variant["seed"].string(1, 64);
    variant["algorithm"].string(1);
    variant["algorithmVersion"].integer(1);
    variant["manifestHash"].string(0, 64);
    variant["mode"].string(1, 64);
    variant["assignments"].object();
    const std::string& hash = variant["hash"].string();
    if (hash.size() != 64 || !is_lower_hex(hash)) variant["hash"].expected("64 lower-case hex digits");
}

std::string variant_hash(const Json& variant) {
    JsonObject hashed = variant.as_object();
    hashed.erase("hash");
    return sha256_hex(canonical_json(std::move(hashed)));
}

Game in_world(Game game, const Field& variant) {
    move_to_world(game, variant);
    return game;
}

void read_world(Game& game, const Field& root) {
    if (root["remix"]) game.remix = root["remix"].object();
    game.variant = story_variant(root["remix"]);
    if (root["variant"]["mode"].string_or("story") != "story") move_to_world(game, root["variant"]);
}

}  // namespace reality::engine
