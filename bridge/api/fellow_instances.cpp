#include "reality/bridge/api/fellow_instances.hpp"

#include "reality/bridge/api/service.hpp"
#include "reality/bridge/api/shared_settings.hpp"

namespace reality {
namespace {

// On the store's thread, which owns these counters.
void count_usage(const News& news, Tenant& tenant, const Settings& settings, std::int64_t now_ms) {
    tenant.wrong_codes.set_size(settings.limits.wrong_codes_per_sender);
    for (const auto& [what, count] : news.usage) {
        const auto& [allowance, tenant_id, key] = what;
        if (tenant_id != settings.tenant()) continue;
        if (allowance == Allowance::quota) {
            tenant.quota.count(key, now_ms, count);
        } else {
            tenant.wrong_codes.charge(key, now_ms, count);
        }
    }
}

}  // namespace

FellowInstances::FellowInstances(Service& service, Runtime& runtime)
    : service_(service), runtime_(runtime), timer_(runtime.loop.make_timer([this] {
          timer_->start(reading_interval_ms);
          review();
      })) {
    timer_->start(0);
    runtime_.store.listen([this] { keep_up(); });
}

void FellowInstances::review() {
    should_review_ = true;
    keep_up();
}

Detached FellowInstances::keep_up() {
    should_read_ = true;
    if (std::exchange(is_reading_, true)) co_return;
    while (timer_ && std::exchange(should_read_, false)) {
        try {
            if (co_await read_once(std::exchange(should_review_, false)))
                should_read_ = should_review_ = true;
        } catch (const std::exception& error) {
            service_.note_store_failure(StorageError(error.what()));
            // The lead went with the session, and another instance may have it by now.
            for (Site& site : service_.sites()) service_.set_leading(site, false);
        }
    }
    is_reading_ = false;
}

// News goes through the store's queue like any read, so the hub's promise of order holds for it too.
Task<bool> FellowInstances::read_once(bool is_review) {
    std::vector<Standing> standings;
    for (Site& site : service_.sites()) standings.push_back({&site, site.tenant.profile});
    const std::int64_t now_ms = runtime_.loop.now_ms();
    const News news = co_await runtime_.store.read([&](Tables& tables) {
        ClusterTables& cluster = *tables.cluster();
        for (Standing& standing : standings) {
            if (!is_review) break;
            const Settings& settings = standing.profile->settings;
            standing.leads = cluster.leads(settings.tenant());
            standing.stored = cluster.find_settings(settings.tenant(), settings.revision);
        }
        // Last, so that nothing can fail once it is taken.
        News taken = cluster.read_news();
        for (const Standing& standing : standings)
            count_usage(taken, standing.site->tenant, standing.profile->settings, now_ms);
        return taken;
    });
    pass_on(news);
    if (!is_review || !timer_) co_return news.has_new_settings || news.is_incomplete;

    for (const Standing& standing : standings) {
        service_.set_leading(*standing.site, standing.leads);
        if (!settle_settings(standing)) continue;
        const Settings& settings = standing.profile->settings;
        co_await runtime_.store.write([&](Tables& tables) {
            tables.cluster()->offer_settings(settings.tenant(), sealed_settings(settings));
        });
    }
    co_return news.has_new_settings;
}

void FellowInstances::pass_on(const News& news) {
    Hub& hub = runtime_.hub;
    if (news.is_incomplete) hub.doubt_all();
    for (const PlayerKey player : news.lost_links) hub.doubt(player);
    for (const auto& [player, sequence] : news.last_sequences) hub.publish(player, {.sequence = sequence});
    for (Site& site : service_.sites()) {
        const auto due = news.due_times.find(std::string(site.settings().tenant()));
        if (news.is_incomplete || due != news.due_times.end())
            site.scheduler.expect(news.is_incomplete ? 0 : due->second);
    }
}

bool FellowInstances::settle_settings(const Standing& standing) {
    Site& site = *standing.site;
    try {
        const SettingsStanding found =
            compare_settings(site.directory, standing.profile->settings, standing.stored);
        if (found == SettingsStanding::behind && adopt_settings(site.directory, standing.stored.value()))
            service_.take_up_settings(site);
        last_complaints_.erase(&site);
        return found == SettingsStanding::ahead;
    } catch (const Error& error) {
        if (std::exchange(last_complaints_[&site], error.what()) != error.what())
            runtime_.log.error("config.diverged",
                               {{"tenant", site.settings().tenant()}, {"message", error.what()}});
        return false;
    }
}

}  // namespace reality
