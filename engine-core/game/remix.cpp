#include "reality/engine-core/game/remix.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::engine {
namespace {

// Eight groups in any order are within it.
constexpr std::size_t partial_orders_max = 200'000;

void collect_flags_set(const Commands& list, IdSet& flags) {
    for (const Command& command : list) {
        if (const auto* set = std::get_if<command::SetFlag>(&command.action);
            set != nullptr && set->value.literal != nullptr)
            flags.insert(set->flag);
        if (const auto* increment = std::get_if<command::Increment>(&command.action))
            flags.insert(increment->flag);
        for (const Commands* inner : inner_lists(command)) collect_flags_set(*inner, flags);
    }
}

const Rule& rule_named(const Game& game, const Field& id) {
    std::vector<const std::vector<Rule>*> scopes{&game.rules};
    for (const auto& [room_id, room] : game.rooms) scopes.push_back(&room.rules);
    for (const std::vector<Rule>* rules : scopes) {
        const auto rule = std::ranges::find(*rules, "rule:" + read_id(id), &Rule::ran_name);
        if (rule != rules->end()) return *rule;
    }
    id.fail("unknown rule " + in_quotes(id.string()));
}

bool reads_any_flag(const Condition& condition, const IdSet& flags) {
    return (condition.is_about_flag() && flags.contains(condition.subject)) ||
           std::ranges::any_of(condition.parts,
                               [&](const Condition& part) { return reads_any_flag(part, flags); });
}

/// `place` is `<room>.<anchor>`.
const Anchor* anchor_at(const Game& game, std::string_view place) {
    const auto dot = place.find('.');
    const Room* room = dot == std::string_view::npos ? nullptr : lookup(game.rooms, place.substr(0, dot));
    return room ? lookup(room->anchors, place.substr(dot + 1)) : nullptr;
}

// An item must not lie behind what it is needed for.
JsonArray anchors_for_item(const Game& game, const Field& remix, const Field& dimension) {
    IdSet barred;
    for (const Field& constraint : remix["constraints"].items()) {
        if (constraint["kind"].string() == "not-behind" &&
            constraint["item"].json() == dimension.json()["item"])
            collect_flags_set(rule_named(game, constraint["action"]).commands, barred);
    }
    JsonArray places;
    for (const Field& written : dimension["anchors"].items()) {
        Json place = assignment_of(dimension, written);
        const Anchor* anchor = anchor_at(game, place.text());
        if (anchor == nullptr || !reads_any_flag(anchor->reachable_by, barred))
            places.push_back(std::move(place));
    }
    return places;
}

class OrderLister {
public:
    explicit OrderLister(const Field& dimension)
        : dimension_(dimension), groups_(read_ids(dimension["groups"])) {
        if (groups_.size() > 64) dimension["groups"].fail("has more than 64 groups");
        for (const Field& edge : dimension["graph"].items()) {
            const auto [earlier, later] = read_pair(edge);
            needs_[read_id(later)].insert(read_id(earlier));
        }
    }

    JsonArray list() && {
        extend();
        return std::move(orders_);
    }

private:
    void extend() {
        if (++tried_ > partial_orders_max)
            dimension_["groups"].fail("has too many orders; tie some down in graph");
        if (order_.size() == groups_.size()) orders_.push_back(Json::array_of(order_));
        const auto is_placed = [&](const std::string& group) { return lists(order_, group); };
        for (const std::string& group : groups_) {
            if (is_placed(group) || !std::ranges::all_of(needs_[group], is_placed)) continue;
            order_.push_back(group);
            extend();
            order_.pop_back();
        }
    }

    const Field& dimension_;
    std::vector<std::string> groups_;
    ById<IdSet> needs_;
    std::vector<std::string> order_;
    JsonArray orders_;
    std::size_t tried_ = 0;
};

/// Of `<dimension>=<value>`. Nothing while the dimension has no value.
std::optional<bool> assignment_holds(const Field& term, const JsonObject& assignments) {
    const std::string& text = term.string();
    const auto equals = text.find('=');
    if (equals == std::string::npos) term.expected("<dimension>=<value>");
    const Json* value = assignments.find(text.substr(0, equals));
    if (!value) return std::nullopt;
    const std::string spelled = value->is_array()    ? join(read_ids(Field(*value)), ">")
                                : value->is_string() ? value->as_string()
                                                     : compact_json(*value);
    return spelled == text.substr(equals + 1);
}

bool constraint_holds(const Field& constraint, const JsonObject& assignments) {
    const std::string& kind = constraint["kind"].string();
    if (kind == "requires")
        return !assignment_holds(constraint["a"], assignments).value_or(false) ||
               assignment_holds(constraint["b"], assignments).value_or(true);
    IdSet taken;
    const auto is_free = [&](const std::string& id) {
        return !assignments.contains(id) || taken.insert(compact_json(*assignments.find(id))).second;
    };
    return kind != "exclusive" || std::ranges::all_of(read_ids(constraint["dimensions"]), is_free);
}

}  // namespace

Json assignment_of(const Field& dimension, const Field& value) {
    if (dimension["kind"].string() != "item-placement") return value.json();
    return read_id(value["room"]) + "." + read_id(value["anchor"]);
}

JsonArray values_of_dimension(const Game& game, const Field& remix, const Field& dimension) {
    const std::string& kind = dimension["kind"].one_of(
        {"item-placement", "actor-start", "actor-route", "coupled", "presentation", "puzzle-order"});
    if (kind == "item-placement") return anchors_for_item(game, remix, dimension);
    if (kind == "puzzle-order") return OrderLister(dimension).list();
    if (kind.starts_with("actor-"))
        return Json::array_of(read_ids(dimension[kind == "actor-start" ? "rooms" : "routes"])).as_array();
    JsonArray indices;
    for (auto left = dimension[kind == "coupled" ? "pairs" : "values"].items().size(); left > 0; --left)
        indices.emplace_back(indices.size());
    return indices;
}

std::optional<std::string> broken_constraint(const Game& game, const Field& remix,
                                             const JsonObject& assignments) {
    for (const Field& constraint : remix["constraints"].items()) {
        if (!constraint_holds(constraint, assignments)) return constraint.path();
    }
    ById<std::int64_t> items_at;
    for (const Field& dimension : remix["dimensions"].items()) {
        const Json* place = assignments.find(dimension["id"].string());
        if (place == nullptr || dimension["kind"].string() != "item-placement") continue;
        const Anchor* anchor = anchor_at(game, place->text());
        if (++items_at[std::string(place->text())] > (anchor ? anchor->capacity : 1))
            return "the capacity of anchor " + in_quotes(place->text());
    }
    return std::nullopt;
}

}  // namespace reality::engine
