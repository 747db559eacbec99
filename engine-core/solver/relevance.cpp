#include "reality/engine-core/solver/relevance.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "reality/engine-core/play/marks.hpp"

namespace reality::engine {
namespace {

// A command matters when it changes what matters, and then all that decides whether it runs matters too.
class RelevanceFinder {
public:
    RelevanceFinder(const Game& game, const IdSet& rooms) : game_(game), rooms_(rooms) {}

    Relevance find(const Concerns& concerns) && {
        for (const Condition& condition : concerns.conditions) read(condition);
        for (const Action& action : concerns.actions) {
            if (!rules_answering(nullptr, action).empty()) offer(nullptr, action, true);
        }
        for (std::size_t known = SIZE_MAX; std::exchange(known, size()) != size();) scan_game();
        return std::move(found_);
    }

private:
    std::size_t size() const {
        std::size_t sum = found_.flags.size() + found_.commands.size() + offered_.size() + talkers_.size() +
                          animated_.size();
        for (const IdSet* set :
             {&found_.items, &found_.props, &found_.shown, &found_.moving_characters, &found_.places,
              &found_.seen, &found_.visited, &found_.timers, &found_.scripts, &found_.events})
            sum += set->size();
        return sum;
    }

    void read(const Operand& operand) {
        if (!operand.value_name.empty()) found_.values.insert(operand.value_name);
    }

    void read_comparison(const Condition& condition) {
        const Json& constant = condition.value.literal;
        if (constant.is_number()) found_.numbers.insert(constant.as_number());
        if (constant.is_string()) found_.texts.insert(constant.as_string());
        read(condition.value);
        found_.compares_with_values |= !condition.value.value_name.empty();
        if (condition.is_about_value) return void(found_.values.insert(condition.subject));
        NumberUse& use = found_.flags[condition.subject];
        if (!constant.is_number()) return;
        use.least_compared = std::min(use.least_compared, constant.as_number());
        use.most_compared = std::max(use.most_compared, constant.as_number());
    }

    void read(const Condition& condition) {
        using Kind = Condition::Kind;
        static const std::map<Kind, IdSet Relevance::*> tables{
            {Kind::has, &Relevance::items},       {Kind::visited, &Relevance::visited},
            {Kind::unlocked, &Relevance::places}, {Kind::seen, &Relevance::seen},
            {Kind::timer, &Relevance::timers},    {Kind::actor_in, &Relevance::moving_characters}};
        for (const Condition& part : condition.parts) read(part);
        if (condition.is_about_flag() || condition.is_about_value) read_comparison(condition);
        if (tables.contains(condition.kind)) (found_.*tables.at(condition.kind)).insert(condition.subject);
        if (condition.kind == Kind::prop) found_.props.emplace(without_room(condition.subject));
        found_.reads_room |= condition.kind == Kind::room;
    }

    /// Whatever decides whether a player can name it.
    void read_target(const std::string& id) {
        if (!found_.shown.insert(id).second) return;
        found_.items.insert(id);
        for (const auto& [room_id, room] : game_.rooms) {
            const Actor* actor = room.actor(id);
            if (actor) found_.moving_characters.insert(actor->character);
            for (const Entity* entity : std::initializer_list<const Entity*>{actor, lookup(room.props, id),
                                                                             lookup(room.hotspots, id)}) {
                if (entity) read(entity->visible);
            }
        }
    }

    std::vector<const Rule*> rules_answering(const Room* scope, const Action& action) const {
        std::vector<const Rule*> answering;
        const auto collect = [&](const std::vector<Rule>& rules) {
            for (const Rule& rule : rules) {
                if (rule.fits(action, true)) answering.push_back(&rule);
            }
        };
        if (scope) collect(scope->rules);
        for (const auto& [id, room] : game_.rooms) {
            if (scope == nullptr && rooms_.contains(id)) collect(room.rules);
        }
        collect(game_.rules);
        return answering;
    }

    /// Of verbs that the same rules answer, one is enough, unless this one `is_special`.
    void offer(const Room* scope, const Action& action, bool is_special = false) {
        const std::vector<const Rule*> answering = rules_answering(scope, action);
        if (!offered_.emplace(scope, is_special ? action.verb : "", action.a, action.b, answering).second)
            return;
        for (const Rule* rule : answering) read(rule->condition);
        read_target(action.a);
        if (action.b) read_target(*action.b);
        OfferedActions& offers = found_.actions[scope ? scope->id : ""];
        (action.b ? offers.with_item[action.a] : offers.on_one_object).push_back(action);
    }

    void scan_rules(const Room* scope, const std::vector<Rule>& rules) {
        for (const Rule& rule : rules) {
            if (!scan(rule.commands) || !rules_.insert(&rule).second) continue;
            for (const Verb& verb : game_.verbs) {
                for (const std::string& a :
                     lists(rule.verbs, verb.id) ? rule.a : std::vector<std::string>()) {
                    if (rule.b.empty()) offer(scope, {verb.id, a});
                    for (const std::string& b : rule.b) offer(scope, {verb.id, a, b});
                }
            }
        }
    }

    /// With those that its dialogue mode adds.
    std::vector<std::string> marks_of(const std::string& key, DialogueMode mode) const {
        std::vector<std::string> marks{key};
        for (const auto& [player, start] : game_.players) {
            if (mode != DialogueMode::always) marks.push_back(dialogue_key(mode, key, player));
        }
        return marks;
    }

    bool is_any_read(const std::vector<std::string>& marks) const {
        return std::ranges::any_of(marks,
                                   [&](const std::string& mark) { return found_.seen.contains(mark); });
    }

    void scan_topics(const Room& room, const std::string& actor, const std::vector<Topic>& topics) {
        for (const Topic& topic : topics) {
            const std::vector<std::string> marks = marks_of(topic.seen_key, topic.mode);
            if (!scan(topic.commands) && !is_any_read(marks)) continue;
            read(topic.condition);
            found_.seen.insert(marks.begin() + 1, marks.end());
            found_.topic_texts.insert(topic.text);
            talkers_.insert(actor);
            offer(&room, {"talk", actor}, true);
        }
    }

    void scan_listeners(const Listeners& listeners) {
        for (const auto& [event, list] : listeners) {
            for (const Listener& listener : list) {
                if (!scan(listener.commands) && !found_.seen.contains(listener.seen_key)) continue;
                read(listener.condition);
                if (listener.once) found_.seen.insert(listener.seen_key);
                found_.events.insert(event);
            }
        }
    }

    void scan_script(const std::string& id, const Script& script) {
        if (!scan(script.commands)) return;
        found_.scripts.insert(id);
        read(script.condition);
        for (const Command& step : script.commands) {
            if (const auto* wait = std::get_if<command::WaitUntil>(&step.action)) read(wait->condition);
            if (const auto* wait = std::get_if<command::WaitEvent>(&step.action))
                found_.events.insert(wait->event);
        }
    }

    // A character's routes pause each other, so they matter together.
    void scan_route(const std::string& id, const Script& script) {
        const Route& route = *script.route;
        for (const RouteStep& step : route.steps) {
            if (scan(step.commands)) found_.moving_characters.insert(route.character);
        }
        if (!found_.moving_characters.contains(route.character) || !found_.scripts.insert(id).second) return;
        read(script.condition);
        for (const RouteStep& step : route.steps) {
            const Room& room = game_.rooms.at(step.room);
            if (step.kind == RouteStep::Kind::exit) read(room.exit(step.aim)->condition);
            for (const auto& [link, gate] : room.link_gates) read(gate.condition);
        }
    }

    void offer_gifts(const std::string& item) {
        for (const auto& [player, start] : game_.players) offer(nullptr, {"give", item, player}, true);
        for (const auto& [id, room] : game_.rooms) {
            for (const Actor& actor : room.actors) {
                if (game_.players.contains(actor.character)) offer(&room, {"give", item, actor.id}, true);
            }
        }
    }

    void scan_room(const Room& room) {
        scan_rules(&room, room.rules);
        for (const auto& [actor, topics] : room.topics) scan_topics(room, actor, topics);
        scan_listeners(room.listeners);
        if (room.on_enter) scan(*room.on_enter);
        for (const auto& [id, prop] : room.props) {
            for (const auto& [name, frames] : prop.animations) {
                for (const Commands& list : frames) {
                    if (scan(list)) animated_.insert(id);
                }
            }
        }
    }

    void scan_game() {
        scan(game_.start.intro);
        scan_rules(nullptr, game_.rules);
        scan_listeners(game_.listeners);
        for (const auto& [name, effects] : game_.custom_commands) scan(effects);
        for (const auto& [id, script] : game_.scripts) {
            if (!script.room || rooms_.contains(*script.room))
                script.route ? scan_route(id, script) : scan_script(id, script);
        }
        for (const auto& [id, room] : game_.rooms) {
            if (rooms_.contains(id)) scan_room(room);
        }
        for (const auto& [id, place] : game_.places) found_.places.insert(id);
        for (const auto& [id, signal] : game_.signals) {
            if (signal.once && found_.events.contains(id)) found_.seen.insert(signal_seen_key(id));
        }
        if (game_.players.size() == 1 || game_.shared_inventory) return;
        for (const auto& [id, item] : game_.items) {
            if (found_.items.contains(id) && gifts_.insert(id).second) offer_gifts(id);
        }
    }

    bool scan(const Commands& list) {
        for (const Command& command : list) {
            bool holds_any = false;
            for (const Commands* inner : inner_lists(command)) holds_any |= scan(*inner);
            if (std::visit([&, this](const auto& action) { return this->matters(action, holds_any); },
                           command.action))
                found_.commands.insert(&command);
        }
        return found_.covers(list);
    }

    // Each is told whether a command inside it matters, and notes what it reads when it matters itself.
    template <typename Other>
    bool matters(const Other&, bool holds_any) const {
        return holds_any;
    }
    static bool matters(const command::GoTo&, bool) { return true; }
    static bool matters(const command::OpenMap&, bool) { return true; }
    static bool matters(const command::Unlock&, bool) { return true; }
    static bool matters(const command::Decline&, bool) { return true; }
    static bool matters(const command::End&, bool) { return true; }
    bool matters(const command::SwitchPlayer&, bool) { return found_.switches_player = true; }
    bool matters(const command::Gain& gain, bool) const { return found_.items.contains(gain.item); }
    bool matters(const command::Lose& lose, bool) const { return found_.items.contains(lose.item); }
    bool matters(const command::Transfer& transfer, bool) const {
        return found_.items.contains(transfer.item);
    }
    bool matters(const command::SetProp& set, bool) const {
        return found_.props.contains(without_room(set.prop));
    }
    bool matters(const command::SetVisible& set, bool) const { return found_.shown.contains(set.id); }
    bool matters(const command::MoveActor& move, bool) const {
        return found_.moving_characters.contains(move.character);
    }
    bool matters(const command::ControlScript& control, bool) const {
        return found_.scripts.contains(control.script);
    }
    bool matters(const command::CancelTimer& cancel, bool) const {
        return found_.timers.contains(cancel.timer);
    }
    bool matters(const command::Emit& emit, bool) const { return found_.events.contains(emit.event); }
    bool matters(const command::Talk& talk, bool) const { return talkers_.contains(talk.actor); }
    bool matters(const command::Play& play, bool) const { return animated_.contains(play.prop); }
    bool matters(const command::Minigame& game, bool holds_any) const {
        return holds_any || found_.flags.contains("minigame." + game.id);
    }

    bool matters(const command::Custom& custom, bool) const {
        const Commands* effects = lookup(game_.custom_commands, custom.name);
        return effects == nullptr || found_.covers(*effects);
    }

    bool matters(const command::StartTimer& start, bool) {
        if (found_.events.contains(start.event)) found_.timers.insert(start.timer);
        return found_.timers.contains(start.timer);
    }

    bool matters(const command::Guide& guide, bool) {
        offer(nullptr, {guide.verb, guide.target}, true);
        return found_.has_guides = true;
    }

    bool matters(const command::SetFlag& set, bool) {
        if (found_.flags.contains(set.flag)) read(set.value);
        return found_.flags.contains(set.flag);
    }

    bool matters(const command::Increment& increment, bool) {
        const auto use = found_.flags.find(increment.flag);
        if (use == found_.flags.end()) return false;
        read(increment.by);
        const auto note = [&](double least, double most) {
            use->second.falls |= least < 0;
            use->second.rises |= most > 0;
        };
        if (increment.by.literal.is_number())
            note(increment.by.literal.as_number(), increment.by.literal.as_number());
        for (const auto& [signal, values] : game_.signal_values) {
            for (const ValueDeclaration& value : values) {
                if (value.name == increment.by.value_name) note(value.least, value.most);
            }
        }
        return true;
    }

    bool matters(const command::If& test, bool holds_any) {
        if (holds_any) read(test.condition);
        return holds_any;
    }

    // Blocks may share a counter, so one that does nothing itself can still move another on.
    bool matters(const command::Counted& block, bool holds_any) {
        if (!holds_any) return found_.counters.contains(block.counter);
        CounterUse& use = found_.counters[block.counter];
        const std::int64_t size = std::ssize(block.branches);
        if (block.order == command::Counted::Order::cycle) {
            use.period = std::min<std::int64_t>(std::lcm(use.period, size), INT32_MAX);
        } else {
            use.steady_from =
                std::max(use.steady_from, block.order == command::Counted::Order::nth ? size - 1 : size);
        }
        return true;
    }

    // Every option counts, since the others decide whether the player can avoid one.
    bool matters(const command::Choice& choice, bool holds_any) {
        std::vector<std::string> marks;
        for (const command::Option& option : choice.options) {
            for (const auto& [id, room] : game_.rooms) {
                if (option.once || option.mode != DialogueMode::always)
                    std::ranges::move(marks_of(option_seen_key(option, room), option.mode),
                                      std::back_inserter(marks));
                if (option.id) break;
            }
        }
        if (!holds_any && !is_any_read(marks)) return false;
        found_.seen.insert(marks.begin(), marks.end());
        for (const command::Option& option : choice.options) read(option.condition);
        return true;
    }

    const Game& game_;
    const IdSet& rooms_;
    Relevance found_;
    std::set<const Rule*> rules_;
    std::set<std::tuple<const Room*, std::string, std::string, std::optional<std::string>,
                        std::vector<const Rule*>>>
        offered_;
    /// The actors whose conversations matter, and the props whose animations do.
    IdSet talkers_;
    IdSet animated_;
    IdSet gifts_;
};

}  // namespace

bool Relevance::covers(const Commands& list) const {
    return std::ranges::any_of(list, [&](const Command& command) { return commands.contains(&command); });
}

bool Relevance::covers_signal(const std::string& id) const {
    return events.contains(id) || seen.contains(signal_seen_key(id));
}

std::string_view without_room(std::string_view key) {
    const auto dot = key.find('.');
    return dot == std::string_view::npos ? key : key.substr(dot + 1);
}

Relevance find_relevance(const Game& game, const Concerns& concerns, const IdSet& rooms) {
    return RelevanceFinder(game, rooms).find(concerns);
}

}  // namespace reality::engine
