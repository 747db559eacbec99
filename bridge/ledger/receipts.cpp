#include "reality/bridge/ledger/receipts.hpp"

#include <algorithm>

#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/outbox.hpp"

namespace reality::bridge {
namespace {

namespace verdicts = connectors::verdicts;

std::optional<std::string_view> verdict_on(const Ledger& ledger, std::string_view signal,
                                           connectors::Cause cause) {
    for (auto [found, end] = ledger.profile.actions_by_subject.equal_range(signal); found != end; ++found) {
        const connectors::ActionRule& action = *found->second;
        const bool decides = ledger.profile.connectors.at(action.target).connects_accounts() &&
                             action.deed["redemption"].is_string();
        if (decides && action.cause == cause) return action.deed["redemption"].text();
    }
    if (cause == connectors::Cause::accepted) return std::nullopt;
    return cause == connectors::Cause::saved ? verdicts::fulfil : verdicts::refund;
}

std::string verdict_mark(const Ledger& ledger, const Json& receipt) {
    return ledger.private_hash({"verdict", receipt["connector"].text(), receipt["event"].text()});
}

// The action belongs to no player, so that a reset or an erasure keeps nobody's points.
void queue_verdict(const Ledger& ledger, const Json& receipt, std::string_view verdict) {
    const std::string connector(receipt["connector"].text());
    const std::string id = action_id_of(verdict_mark(ledger, receipt));
    if (const auto earlier = ledger.actions().find(id)) {
        retry_action(ledger, *earlier);
        return;
    }
    const JsonObject content{{"type", "receipt"},
                             {"account", receipt["account"]},
                             {"receipt", receipt["receipt"]},
                             {"do", JsonObject{{"redemption", verdict}}}};
    enqueue(ledger, {.id = id,
                     .name = verdict_action_name(verdict),
                     .target = connector,
                     .queue = ledger.private_hash({"verdicts", connector, receipt["account"].text()}),
                     .state = std::string(action_states::waiting),
                     .created_at_ms = ledger.now_ms,
                     .expires_at_ms = ledger.now_ms + verdict_ttl_ms,
                     .content = ledger.sealed(content)});
}

void decide_receipt(const Ledger& ledger, const Json& receipt, std::string_view verdict) {
    const std::string mark = verdict_mark(ledger, receipt);
    if (receipt.find("receipt") == nullptr || ledger.tables.connectors().find_mark(mark)) return;
    ledger.tables.connectors().add_mark(ledger.tenant_id(), mark, verdict, ledger.now_ms);
    queue_verdict(ledger, receipt, verdict);
}

}  // namespace

void take_receipt(const Ledger& ledger, const Arrival& arrival, const std::vector<Ruling>& rulings,
                  bool has_acted) {
    const Event& event = arrival.event;
    const Json receipt = JsonObject{{"connector", arrival.connector->name},
                                    {"event", event.id},
                                    {"account", event.account},
                                    {"receipt", event.receipt}};
    if (rulings.front().outcome == EventOutcome::duplicate && !has_acted) {
        // The source says that it is still open, so a verdict has not got there.
        if (const auto verdict = ledger.tables.connectors().find_mark(verdict_mark(ledger, receipt)))
            queue_verdict(ledger, receipt, *verdict);
        return;
    }
    const auto first =
        std::ranges::find_if(rulings, [](const Ruling& each) { return each.sent && each.player_id; });
    if (first == rulings.end())
        return decide_receipt(ledger, receipt, has_acted ? verdicts::fulfil : verdicts::refund);

    const Player player = ledger.active_player(first->player_id.value());
    const SignalContent& signal = first->sent.value();
    ledger.tables.receipts().add({player.key, signal.id, ledger.sealed(receipt)});
    if (first->sequence > 0) await_receipt(ledger, player.key, first->sequence, signal);
}

void await_receipt(const Ledger& ledger, PlayerKey player, std::int64_t sequence,
                   const SignalContent& signal) {
    if (!ledger.profile.connects_accounts || !ledger.tables.receipts().has(player, signal.id)) return;
    if (!ledger.profile.awaited_signals.contains(signal.name)) open_signal(ledger, player, sequence, signal);
    settle_receipt(ledger, player, signal.id, signal.name, connectors::Cause::accepted);
}

void settle_receipt(const Ledger& ledger, PlayerKey player, std::string_view signal_id,
                    std::string_view signal, connectors::Cause cause) {
    const auto verdict = ledger.profile.connects_accounts ? verdict_on(ledger, signal, cause) : std::nullopt;
    if (!verdict) return;
    for (const std::string& content : ledger.tables.receipts().take(player, signal_id))
        decide_receipt(ledger, ledger.unsealed(content), *verdict);
}

void refund_receipts(const Ledger& ledger, PlayerKey player, std::string_view signal_id) {
    for (const std::string& content : ledger.tables.receipts().take(player, signal_id))
        decide_receipt(ledger, ledger.unsealed(content), verdicts::refund);
}

}  // namespace reality::bridge
