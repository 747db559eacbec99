#include "reality/engine-core/game/variant.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/values.hpp"

namespace reality::engine {

Json story_variant(const Field& remix) {
    constexpr std::string_view algorithm = "web-scumm-remix-1";
    const Json no_remix = JsonObject{{"algorithm", algorithm},
                                     {"constraints", JsonArray()},
                                     {"dimensions", JsonArray()},
                                     {"modes", JsonArray()},
                                     {"schema", 1}};
    JsonObject assignments;
    for (const Field& dimension : remix["dimensions"].items()) {
        const Field story = dimension["story"];
        const bool is_placement = dimension["kind"].string() == "item-placement";
        assignments.set(
            read_id(dimension["id"]),
            is_placement ? read_id(story["room"]) + "." + read_id(story["anchor"]) : story.json());
    }
    const auto hash_of = [](const Json& value) {
        return naming_source("remix", [&] { return sha256_hex(canonical_json(value)); });
    };
    JsonObject variant{{"seed", "story"},       {"algorithm", algorithm},
                       {"algorithmVersion", 1}, {"manifestHash", hash_of(remix ? remix.json() : no_remix)},
                       {"mode", "story"},       {"assignments", std::move(assignments)}};
    variant.set("hash", hash_of(variant));
    return variant;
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

}  // namespace reality::engine
