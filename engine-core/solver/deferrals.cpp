#include "reality/engine-core/solver/deferrals.hpp"

#include <algorithm>

#include "reality/engine-core/solver/footprint.hpp"

namespace reality::engine {
namespace {

bool shares_fact(const IdSet& few, const IdSet& many) {
    return std::ranges::any_of(few, [&](const std::string& fact) { return many.contains(fact); });
}

bool interferes(const Footprint& one, const Footprint& other) {
    return shares_fact(one.writes(), other.writes()) || shares_fact(one.writes(), other.reads()) ||
           shares_fact(one.reads(), other.writes());
}

/// What can happen wherever the players are, but for signals and scripts.
Footprint footprint_everywhere(const Game& game, const Concerns& concerns, const Relevance& relevance) {
    Footprint footprint(game, relevance);
    for (const Condition& condition : concerns.conditions) footprint.add_condition(condition);
    for (const Rule& rule : game.rules) footprint.add_handler(rule);
    for (const auto& [id, place] : game.places) {
        const Room* room = lookup(game.rooms, place.room);
        if (room != nullptr && room->on_enter) footprint.add_commands(*room->on_enter);
    }
    for_each_list(game, [&](const Commands& list, const Room*) {
        for (const Command& command : list) {
            if (const auto* start = std::get_if<command::StartTimer>(&command.action))
                footprint.add_event(start->event);
        }
    });
    return footprint;
}

/// Something that happens without a player's doing.
struct Happening {
    std::string name;
    Footprint footprint;
    bool can_wait = true;
    bool is_grouped = false;
};

std::vector<Happening> happenings_of(const Game& game, const Relevance& relevance, bool signals_can_wait) {
    std::vector<Happening> happenings;
    for (const auto& [id, signal] : game.signals) {
        if (relevance.covers_signal(id))
            happenings.emplace_back(Happening{"signal " + id, {game, relevance}, signals_can_wait})
                .footprint.add_signal(id);
    }
    // Scripts stand still while a guide waits, so a later moment may be too late for them.
    for (const std::string& id : relevance.scripts) {
        if (!game.scripts.at(id).room)
            happenings.emplace_back(Happening{"script " + id, {game, relevance}, !relevance.has_guides})
                .footprint.add_script(id);
    }
    return happenings;
}

/// The first and all that interfere with it, at any remove. They wait together or not at all.
std::vector<const Happening*> group_around(Happening& first, std::vector<Happening>& happenings) {
    first.is_grouped = true;
    std::vector<const Happening*> group{&first};
    for (std::size_t next = 0; next < group.size(); ++next) {
        for (Happening& other : happenings) {
            if (other.is_grouped || !interferes(group[next]->footprint, other.footprint)) continue;
            other.is_grouped = true;
            group.push_back(&other);
        }
    }
    return group;
}

}  // namespace

Deferrals::Deferrals(const Game& game, const Concerns& concerns, const Relevance& relevance,
                     const Regions& regions, bool keep_their_order)
    : regions_(regions) {
    const Footprint everywhere = footprint_everywhere(game, concerns, relevance);
    std::map<std::size_t, Footprint> by_region;
    for (const auto& [id, room] : game.rooms)
        by_region.try_emplace(regions.number_of(id), game, relevance).first->second.add_room(room);

    std::vector<Happening> happenings = happenings_of(game, relevance, !keep_their_order);
    const auto can_wait = [&](const Happening* each) {
        return each->can_wait && !each->footprint.involves_players() &&
               !interferes(each->footprint, everywhere);
    };
    for (Happening& first : happenings) {
        if (first.is_grouped) continue;
        const std::vector<const Happening*> group = group_around(first, happenings);
        if (!std::ranges::all_of(group, can_wait)) continue;
        std::set<std::size_t> noticing;
        for (const auto& [region, footprint] : by_region) {
            if (std::ranges::any_of(group, [&, &there = footprint](const Happening* each) {
                    return interferes(each->footprint, there);
                }))
                noticing.insert(region);
        }
        // One that nothing notices can still fail, which is worth knowing.
        if (noticing.empty()) continue;
        for (const Happening* each : group) noticing_[each->name] = noticing;
    }
}

bool Deferrals::puts_off(const Input& input, const State& state) const {
    const auto* signal = std::get_if<SignalInput>(&input);
    const auto* step = std::get_if<input::Step>(&input);
    if (signal == nullptr && step == nullptr) return false;
    const std::set<std::size_t>* noticing =
        lookup(noticing_, signal ? "signal " + signal->signal : "script " + step->script);
    if (!noticing) return false;
    const auto is_near = [&](const std::string& room) {
        return noticing->contains(regions_.number_of(room));
    };
    return !is_near(state.room) && std::ranges::none_of(state.players, [&](const auto& player) {
        return is_near(player.second.room);
    });
}

}  // namespace reality::engine
