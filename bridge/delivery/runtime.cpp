#include "reality/bridge/delivery/runtime.hpp"

namespace reality::bridge {
namespace {

void count(const Effects& effects, Metrics& metrics, std::int64_t now_ms, std::int64_t start_us) {
    metrics.accepted += effects.accepted;
    metrics.duplicates += effects.duplicates;
    metrics.acknowledgements += effects.acknowledgements;
    metrics.reports += effects.reports;
    for (const auto& [action, outcome] : effects.action_outcomes) ++metrics.actions[action][outcome];
    Trend::Step& step = metrics.trend.at(now_ms);
    step.accepted += effects.accepted;
    step.latency_us += effects.accepted * (stopwatch_us() - start_us);
    step.acknowledged += effects.acknowledged_signals;
    for (const auto& [connector, outcome] : effects.events)
        metrics.count_event(connector, outcome_code(outcome), now_ms);
}

}  // namespace

void Runtime::carry_out(const Effects& effects, Tenant& tenant, std::int64_t start_us) {
    for (const Effects::NewSignal& signal : effects.signals) {
        if (hub.size(signal.player) == 0) continue;
        const auto signed_by = [&](const std::shared_ptr<PendingSignature>& signing) {
            return SignedSignal{signal.sequence, signing ? signing->take() : "", signal.expires};
        };
        const SignedSignal plain = signed_by(signal.plain);
        if (signal.with_values == signal.plain) {
            hub.publish(signal.player, plain, plain);
        } else {
            hub.publish(signal.player, plain, signed_by(signal.with_values));
        }
        if (effects.accepted > 0) tenant.metrics.delivery_time.observe_since(start_us);
    }
    for (const PlayerKey player : effects.reset_players) outdate_pages(player);
    for (const auto& [player, capability_hash] : effects.ended_links) {
        outdate_pages(player);
        hub.end(player, capability_hash);
    }
    for (const std::string& player_id : effects.erased_players) tenant.recent.forget_player(player_id);
    if (effects.due_at_ms) tenant.wake_scheduler(*effects.due_at_ms);
    if (effects.has_broadcast) tenant.wake_broadcaster();
    for (const std::string& connector : effects.targets) tenant.wake_target(connector);
    for (const auto& [event, members, level] : effects.log) log.write(level, event, members);
    count(effects, tenant.metrics, loop.now_ms(), start_us);
}

net::Task<Page> Runtime::fetch_page(Tenant& tenant, std::string capability_hash, std::int64_t after,
                                    std::int64_t limit, SignalForm form) {
    constexpr std::int64_t light_page_max = 8;
    ReadPage rule{capability_hash, after, limit, light_page_max};
    Page page = co_await read_prepared_page(tenant, rule);
    const std::int64_t unread =
        page.stored.empty() ? std::min(limit, page.link.player.last_sequence - after) : 0;
    const Lane::Pass pass = co_await backlogs.enter(unread);
    rule.length_max = limit;
    if (unread > 0) page = co_await read_prepared_page(tenant, rule);
    // An empty page is not waited for, so that its reader can subscribe straight after the read.
    while (!page.stored.empty()) {
        const bool is_current = co_await sign_page(tenant, page, form);
        if (is_current) break;
        page = co_await read_prepared_page(tenant, rule);
    }
    co_return page;
}

net::Task<bool> Runtime::sign_page(Tenant& tenant, Page& page, SignalForm form) {
    const std::shared_ptr<Profile> profile = tenant.profile;
    page.signals.resize(page.stored.size());
    const std::function<void(std::size_t)> sign = [&](std::size_t place) {
        const StoredSignal& signal = page.stored[place];
        page.signals[place] = {signal.sequence, profile->signer.deliverable(page.link.player, signal, form),
                               signal.expires_at_ms.has_value()};
    };
    const auto is_current = pages_being_signed.emplace(page.link.player.key, true);
    co_await store.sign(page.stored.size(), sign);
    co_return pages_being_signed.extract(is_current).mapped();
}

void Runtime::outdate_pages(PlayerKey player) {
    for (auto [page, end] = pages_being_signed.equal_range(player); page != end; ++page) page->second = false;
}

net::Task<Page> Runtime::read_prepared_page(Tenant& tenant, ReadPage rule) {
    std::optional<Page> page = co_await read(tenant, rule);
    std::exception_ptr failure;
    try {
        const PrepareAndReadPage preparing{rule};
        while (!page) page = co_await write(tenant, preparing);
    } catch (const StorageError& error) {
        note_store_failure(error.what());
        failure = std::current_exception();
    }
    if (!page) {
        rule.makes_do = true;
        page = co_await read(tenant, rule);
    }
    if (!page) std::rethrow_exception(failure);
    co_return std::move(*page);
}

void Runtime::note_store_failure(std::string_view reason) {
    constexpr std::int64_t log_interval_ms = 10'000;
    const std::int64_t now_ms = loop.now_ms();
    if (store_failure_logged_at_ms && now_ms - *store_failure_logged_at_ms < log_interval_ms) return;
    store_failure_logged_at_ms = now_ms;
    log.error("store.failed", {{"reason", reason}});
}

}  // namespace reality::bridge
