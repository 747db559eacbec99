#include "reality/engine-core/save/ledger.hpp"

namespace reality::engine {

SignalLedger SignalLedger::read(const Field& field) {
    field.allow_only({"playerId", "cursor", "applied"});
    SignalLedger ledger(std::nullopt, field["cursor"].integer(0));
    if (field["playerId"]) ledger.player_id_ = field["playerId"].string(1, player_id_length_max);
    for (const Field& signal : field["applied"].required().members())
        ledger.add(std::string(signal.key()), signal.integer(1));
    ledger.advance();
    return ledger;
}

Json SignalLedger::to_json() const {
    JsonObject applied;
    for (const auto& [sequence, id] : ahead_) applied.set(id, sequence);
    JsonObject json;
    json.set_present("playerId", player_id_);
    json.set("cursor", cursor_);
    json.set("applied", std::move(applied));
    return json;
}

bool SignalLedger::holds(std::string_view id, std::int64_t sequence) const {
    return sequence <= cursor_ || ahead_.contains(sequence) || ids_ahead_.contains(id);
}

bool SignalLedger::has_room_for(std::int64_t sequence) const {
    return sequence == cursor_ + 1 || ahead_.size() < signals_ahead_max;
}

void SignalLedger::record(const std::string& id, std::int64_t sequence,
                          const std::optional<std::string>& player_id) {
    if (!player_id_) player_id_ = player_id;
    add(id, sequence);
    advance();
}

void SignalLedger::add(const std::string& id, std::int64_t sequence) {
    ahead_.emplace(sequence, id);
    ids_ahead_.insert(id);
}

void SignalLedger::advance() {
    while (!ahead_.empty() && ahead_.begin()->first <= cursor_ + 1) {
        const auto first = ahead_.extract(ahead_.begin());
        if (first.key() > cursor_) cursor_ = first.key();
        ids_ahead_.erase(first.mapped());
    }
}

}  // namespace reality::engine
