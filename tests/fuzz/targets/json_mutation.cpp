#include "reality/tests/fuzz/targets/json_mutation.hpp"

#include <random>
#include <vector>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::fuzz {
namespace {

struct Node {
    Json* value;
    /// Null for the root and for the item of a list.
    JsonObject* owner;
    std::string_view key;
};

void gather_nodes(const Node& node, std::vector<Node>& nodes) {
    nodes.push_back(node);
    if (node.value->is_array()) {
        for (Json& item : node.value->as_array()) gather_nodes({&item}, nodes);
    } else if (node.value->is_object()) {
        JsonObject& object = node.value->as_object();
        for (const JsonMember& member : object)
            gather_nodes({object.find(member.key), &object, member.key}, nodes);
    }
}

}  // namespace

std::optional<std::string> mutate_json(std::string_view input, unsigned seed) {
    static const Json edge_values = parse_json(R"([null, true, false, 0, 1, -1, 0.5, 2147483648,
        9007199254740991, -9007199254740991, 1e19, 1e308, "", "0", ".", "!", "\u0000", "\ud800", [], [[]], {}])");
    std::optional<Json> document = try_parse_json(input);
    if (!document) return std::nullopt;
    std::vector<Node> nodes;
    gather_nodes({&*document}, nodes);

    std::mt19937 random(seed);
    const auto any_of = [&](const auto& list) { return list[random() % list.size()]; };
    const Node changed = any_of(nodes);
    const Node donor = any_of(nodes);
    Json given = random() % 2 == 0 ? *donor.value : any_of(edge_values.as_array());

    const auto choice = random() % 4;
    if (choice == 0 && changed.owner) {
        changed.owner->erase(std::string(changed.key));
    } else if (choice != 1 && changed.value->is_object()) {
        changed.value->as_object().set(std::string(donor.key), std::move(given));
    } else if (choice != 1 && changed.value->is_array()) {
        changed.value->as_array().push_back(std::move(given));
    } else {
        *changed.value = std::move(given);
    }
    return exact_json(*document);
}

}  // namespace reality::fuzz
