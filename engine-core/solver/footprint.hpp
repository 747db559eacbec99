#pragma once

#include "reality/engine-core/solver/relevance.hpp"

namespace reality::engine {

/// The facts that some inputs can read and write, through all that they set off. Each is named like `flag
/// lit`. Where the players are and what they hold are not among them.
class Footprint {
public:
    Footprint(const Game& game, const Relevance& relevance) : game_(game), relevance_(relevance) {}

    void add_condition(const Condition& condition);
    void add_commands(const Commands& list);
    void add_signal(const std::string& id);
    void add_event(const std::string& event);
    void add_script(const std::string& id);
    void add_handler(const Handler& handler);
    /// All that a player can do there.
    void add_room(const Room& room);

    const IdSet& reads() const { return reads_; }
    const IdSet& writes() const { return writes_; }
    /// Its effect may also depend on the players, or change them.
    bool involves_players() const { return involves_players_; }

private:
    void add_arrival(const std::string& room);
    void add_listeners(const Listeners& listeners, const std::string& event);
    void add_topics(const std::vector<Topic>& topics);
    void add_animations(const Prop& prop);

    template <typename Other>
    void add(const Other& /*action*/) {
        involves_players_ = true;
    }
    void add(const command::SetFlag& set);
    void add(const command::Increment& increment);
    void add(const command::SetProp& set);
    void add(const command::MoveActor& move);
    void add(const command::ControlScript& control);
    void add(const command::Emit& emit);
    void add(const command::If& test);
    void add(const command::Counted& block);
    void add(const command::Custom& custom);
    void add(const command::Decline& /*decline*/) {}
    void add(const command::GoTo& go);
    void add(const command::Choice& choice);
    void add(const command::Minigame& minigame);
    void add(const command::Talk& talk);
    void add(const command::Play& play);

    const Game& game_;
    const Relevance& relevance_;
    IdSet reads_;
    IdSet writes_;
    bool involves_players_ = false;
    std::set<const Commands*> lists_added_;
};

}  // namespace reality::engine
