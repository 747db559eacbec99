#include "reality/bridge/ledger/rehearsal.hpp"

#include <algorithm>
#include <utility>

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/events.hpp"
#include "reality/bridge/ledger/outbox.hpp"
#include "reality/bridge/ledger/pairing.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/bridge/ledger/reports.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/bridge/ledger/schedule.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

Player cast_as(const Ledger& ledger, const std::string& name) {
    auto player = ledger.player_called(name);
    if (!player) throw Error("there is no player " + in_quotes(name));
    return std::move(*player);
}

}  // namespace

Rehearsal::Rehearsal(std::unique_ptr<Database> store, config::Settings settings,
                     connectors::Connectors connectors, std::int64_t now_ms)
    : store_(std::move(store)),
      profile_(std::move(settings), std::move(connectors), false),
      now_ms_(now_ms),
      due_at_ms_(now_ms) {}

void Rehearsal::commit(const std::function<void(const Ledger&)>& rule) {
    Effects effects;
    const Entropy entropy = system_entropy;
    const Ledger ledger{*store_, tenant_, profile_, now_ms_, entropy, effects};
    store_->begin();
    rule(ledger);
    if (effects.has_broadcast) {
        for (Player& player : store_->players_of(ledger.tenant_id(), 0, safe_integer_max))
            number_broadcasts(ledger, player);
    }
    if (!effects.targets.empty()) carry_out_actions(ledger);
    store_->commit();

    if (effects.due_at_ms) due_at_ms_ = std::min(*effects.due_at_ms, due_at_ms_.value_or(INT64_MAX));
    for (const Effects::NewSignal& added : effects.signals) {
        for (const StoredSignal& signal :
             store_->read_signals(added.player, added.sequence - 1, added.sequence))
            delivered_.push_back({name_or_id(store_->find_player(added.player)), signal});
    }
}

void Rehearsal::wait_until(std::int64_t time_ms) {
    while (due_at_ms_ && *due_at_ms_ <= time_ms) {
        now_ms_ = std::max(now_ms_, *due_at_ms_);
        due_at_ms_.reset();
        commit(release_due);
    }
    now_ms_ = time_ms;
}

void Rehearsal::pair(const std::string& player) {
    commit(
        [&](const Ledger& ledger) { confirm_pairing(ledger, start_pairing(ledger, {}), {.name = player}); });
}

void Rehearsal::link(const std::string& player, const connectors::Connector& connector,
                     const std::string& sender) {
    commit([&](const Ledger& ledger) {
        const Player owner = cast_as(ledger, player);
        if (!connector.connects_accounts())
            return add_sender(ledger, connector, sender, owner.key, connector.link_ms);
        const std::string id =
            start_connection(ledger, connector.name, connectors::WhoConnects::the_operator, owner).id;
        change_connection(ledger, connector, {id, std::string(connection_states::connected), sender});
    });
}

void Rehearsal::set_connected(const std::string& player, bool is_connected) {
    commit([&](const Ledger& ledger) {
        const PlayerKey key = cast_as(ledger, player).key;
        if (is_connected != tenant_.listeners.is_connected(key, now_ms_))
            tenant_.listeners.count(key, SignalForm::with_values, is_connected ? 1 : -1);
    });
}

void Rehearsal::reset(const std::string& player) {
    commit([&](const Ledger& ledger) { reset_player(ledger, cast_as(ledger, player)); });
}

void Rehearsal::send(const std::string& player, const std::string& signal, JsonObject values) {
    commit([&](const Ledger& ledger) {
        accept_proposal(ledger,
                        {.player_id = player.empty() ? "" : cast_as(ledger, player).id,
                         .content = {.name = signal,
                                     .source = ledger.settings().manifest.sources.at(signal),
                                     .dedupe_key = ledger.new_id(""),
                                     .values = std::move(values)}},
                        "");
    });
}

void Rehearsal::report(const std::string& player, const std::string& name, JsonObject values) {
    commit([&](const Ledger& ledger) {
        Report made{ledger.new_id(""), name, std::move(values)};
        take_reports(ledger, cast_as(ledger, player), {&made, 1});
    });
}

void Rehearsal::acknowledge(const std::string& player, const std::vector<std::string>& declined) {
    commit([&](const Ledger& ledger) {
        const Player saver = cast_as(ledger, player);
        std::set<std::int64_t> sequences;
        for (const StoredSignal& signal : store_->read_signals(saver.key, 0, saver.last_sequence)) {
            if (std::ranges::count(declined, signal.name) > 0) sequences.insert(signal.sequence);
        }
        close_acknowledged(ledger, saver, saver.last_sequence, sequences);
    });
}

Ruling Rehearsal::take(const connectors::Connector& connector, Event event) {
    Ruling ruling;
    commit([&](const Ledger& ledger) {
        if (!event.player.empty()) event.player = cast_as(ledger, event.player).id;
        ruling = take_event(ledger, Arrival(connector, std::move(event)));
    });
    return ruling;
}

std::vector<Rehearsal::Delivered> Rehearsal::take_delivered() {
    return std::exchange(delivered_, {});
}

JsonArray Rehearsal::take_actions() {
    return std::exchange(actions_, {});
}

// At once, so that none expires while the clock is moved on.
void Rehearsal::carry_out_actions(const Ledger& ledger) {
    for (const StoredAction& action : ledger.actions().list({.limit = safe_integer_max})) {
        actions_.push_back(action_as_offered(ledger, profile_.connectors.at(action.target), action));
        drop_action(ledger, action);
    }
}

}  // namespace reality::bridge
