#include "reality/engine-core/solver/footprint.hpp"

#include "reality/engine-core/play/marks.hpp"

namespace reality::engine {

void Footprint::add_condition(const Condition& condition) {
    using Kind = Condition::Kind;
    for (const Condition& part : condition.parts) add_condition(part);
    if (condition.is_about_flag()) {
        reads_.insert("flag " + condition.subject);
    } else if (condition.kind == Kind::actor_in) {
        reads_.insert("where " + condition.subject);
    } else if (condition.kind > Kind::flag_below) {
        if (condition.kind == Kind::prop)
            reads_.insert("prop " + std::string(without_room(condition.subject)));
        if (condition.kind == Kind::seen) reads_.insert("seen " + condition.subject);
        involves_players_ = true;
    }
}

void Footprint::add_commands(const Commands& list) {
    if (!lists_added_.insert(&list).second) return;
    for (const Command& command : list) {
        if (!relevance_.commands.contains(&command)) continue;
        std::visit([this](const auto& action) { this->add(action); }, command.action);
        for (const Commands* inner : inner_lists(command)) add_commands(*inner);
    }
}

void Footprint::add_handler(const Handler& handler) {
    add_condition(handler.condition);
    add_commands(handler.commands);
}

void Footprint::add_listeners(const Listeners& listeners, const std::string& event) {
    const std::vector<Listener>* listening = lookup(listeners, event);
    for (const Listener& listener : listening ? std::span(*listening) : std::span<const Listener>()) {
        if (!relevance_.covers(listener.commands) && !relevance_.seen.contains(listener.seen_key)) continue;
        add_handler(listener);
        if (listener.once) writes_.insert("seen " + listener.seen_key);
        involves_players_ |= &listeners != &game_.listeners;
    }
}

void Footprint::add_event(const std::string& event) {
    if (!writes_.insert("event " + event).second) return;
    add_listeners(game_.listeners, event);
    for (const auto& [id, room] : game_.rooms) add_listeners(room.listeners, event);
}

void Footprint::add_signal(const std::string& id) {
    writes_.insert("seen " + signal_seen_key(id));
    add_event(id);
}

void Footprint::add_script(const std::string& id) {
    const Script& script = game_.scripts.at(id);
    writes_.insert("script " + id);
    add_condition(script.condition);
    add_commands(script.commands);
    for (const Command& step : script.commands) {
        if (const auto* wait = std::get_if<command::WaitUntil>(&step.action)) add_condition(wait->condition);
        if (const auto* wait = std::get_if<command::WaitEvent>(&step.action))
            reads_.insert("event " + wait->event);
    }
    involves_players_ |= script.room || script.route;
    if (!script.route) return;
    writes_.insert("where " + script.route->character);
    for (const RouteStep& step : script.route->steps) {
        const Room& room = game_.rooms.at(step.room);
        add_commands(step.commands);
        if (step.kind == RouteStep::Kind::exit) add_condition(room.exit(step.aim)->condition);
        for (const auto& [link, gate] : room.link_gates) add_condition(gate.condition);
    }
}

void Footprint::add_topics(const std::vector<Topic>& topics) {
    for (const Topic& topic : topics) add_handler(topic);
}

void Footprint::add_room(const Room& room) {
    add_arrival(room.id);
    for (const Rule& rule : room.rules) add_handler(rule);
    for (const auto& [actor, topics] : room.topics) add_topics(topics);
    for (const auto& [id, hotspot] : room.hotspots) add_condition(hotspot.visible);
    for (const auto& [id, prop] : room.props) add_condition(prop.visible);
    for (const Actor& actor : room.actors) {
        add_condition(actor.visible);
        reads_.insert("where " + actor.character);
    }
    for (const std::string& id : relevance_.scripts) {
        if (game_.scripts.at(id).room == room.id) add_script(id);
    }
}

void Footprint::add_arrival(const std::string& room) {
    involves_players_ = true;
    const Room* entered = lookup(game_.rooms, room);
    if (entered != nullptr && entered->on_enter) add_commands(*entered->on_enter);
}

void Footprint::add(const command::SetFlag& set) {
    writes_.insert("flag " + set.flag);
}

void Footprint::add(const command::Increment& increment) {
    writes_.insert("flag " + increment.flag);
}

// A prop without its room is the current room's.
void Footprint::add(const command::SetProp& set) {
    writes_.insert("prop " + std::string(without_room(set.prop)));
    involves_players_ |= without_room(set.prop) == set.prop;
}

void Footprint::add(const command::MoveActor& move) {
    writes_.insert("where " + move.character);
}

void Footprint::add(const command::ControlScript& control) {
    writes_.insert("script " + control.script);
}

void Footprint::add(const command::Emit& emit) {
    add_event(emit.event);
}

void Footprint::add(const command::If& test) {
    add_condition(test.condition);
}

void Footprint::add(const command::Counted& block) {
    writes_.insert("counter " + block.counter);
}

void Footprint::add(const command::Custom& custom) {
    if (const Commands* effects = lookup(game_.custom_commands, custom.name)) add_commands(*effects);
}

void Footprint::add(const command::GoTo& go) {
    add_arrival(go.room);
}

void Footprint::add(const command::Choice& choice) {
    involves_players_ = true;
    for (const command::Option& option : choice.options) add_condition(option.condition);
}

void Footprint::add(const command::Minigame& minigame) {
    involves_players_ = true;
    writes_.insert("flag minigame." + minigame.id);
}

void Footprint::add(const command::Talk& talk) {
    involves_players_ = true;
    for (const auto& [id, room] : game_.rooms) {
        if (const auto* topics = lookup(room.topics, talk.actor)) add_topics(*topics);
    }
}

void Footprint::add_animations(const Prop& prop) {
    for (const auto& [name, frames] : prop.animations) {
        for (const Commands& list : frames) add_commands(list);
    }
}

void Footprint::add(const command::Play& play) {
    involves_players_ = true;
    for (const auto& [id, room] : game_.rooms) {
        if (const Prop* prop = lookup(room.props, play.prop)) add_animations(*prop);
    }
}

}  // namespace reality::engine
