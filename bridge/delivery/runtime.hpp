#pragma once

#include <map>
#include <variant>

#include "reality/bridge/delivery/hub.hpp"
#include "reality/bridge/delivery/lane.hpp"
#include "reality/bridge/store/store.hpp"
#include "reality/bridge/supervision/supervisor.hpp"
#include "reality/net/task.hpp"

namespace reality::bridge {

/// On whose behalf a rule runs.
struct Requester {
    /// When the request arrived.
    std::int64_t start_us = stopwatch_us();
    /// When given, the rule is refused once any of these has been revoked.
    std::span<const std::string> revocation_ids;
};

/// What the tenants of one daemon share.
struct Runtime {
    net::Loop& loop;
    Store& store;
    Log& log;
    Supervisor& supervisor;
    Entropy entropy = system_entropy;
    Hub hub;
    /// By signals. Enough to keep every core signing while the next page is read.
    Lane backlogs{loop, 1500 * signing_cores()};
    /// By bytes of proposals.
    Lane batches{loop, 256 << 10};
    /// A commit that reports failure may have landed all the same.
    std::function<void()> on_failed_write;
    /// Set by a failure of the store, until a write is seen to work again.
    std::optional<std::int64_t> store_failure_logged_at_ms;
    /// For each page that is being signed, whether it may still go out.
    std::multimap<PlayerKey, bool> pages_being_signed;

    /// Awaiting these runs a rule on the tenant's ledger, carries out its effects and gives its result. A
    /// rule may have `add_footprint(tenant_id, footprint)` and `look_ahead(ledger, lookups)`: see
    /// `HasFootprint`.
    template <typename Rule>
    auto read(Tenant& tenant, Rule rule, Requester requester = {}) {
        using Operation = OnLedger<Rule>;
        using Pending = decltype(store.read(std::declval<Operation>()));
        return Running<Pending>{store.read(on_ledger(tenant, rule, requester)), *this, tenant,
                                requester.start_us};
    }

    template <typename Rule>
    auto write(Tenant& tenant, Rule rule, Requester requester = {}) {
        using Operation = OnLedger<Rule>;
        using Pending = decltype(store.write(std::declval<Operation>()));
        return Running<Pending>{store.write(on_ledger(tenant, rule, requester)), *this, tenant,
                                requester.start_us, stopwatch_us()};
    }

    /// Checks the capability and reads what follows `after`.
    net::Task<Page> fetch_page(Tenant& tenant, std::string capability_hash, std::int64_t after,
                               std::int64_t limit, SignalForm form);
    void note_store_failure(std::string_view reason);
    bool is_idle() const { return store.is_idle() && backlogs.is_idle() && batches.is_idle(); }

private:
    net::Task<Page> read_prepared_page(Tenant& tenant, ReadPage rule);
    /// False when the player was reset or lost a link meanwhile, so that the page must not go out.
    net::Task<bool> sign_page(Tenant& tenant, Page& page, SignalForm form);
    void outdate_pages(PlayerKey player);

    template <typename Rule>
    struct OnLedger {
        Rule rule;
        Tenant& tenant;
        std::shared_ptr<Profile> profile;
        std::int64_t now_ms;
        const Entropy& entropy;
        std::span<const std::string> revocation_ids;

        auto operator()(Tables& tables) const {
            Effects effects;
            const Ledger ledger{tables, tenant, *profile, now_ms, entropy, effects};
            if (ledger.is_revoked(revocation_ids)) throw Refusal(problems::token_revoked);
            if constexpr (std::is_void_v<decltype(rule(ledger))>) {
                rule(ledger);
                return std::pair(std::monostate(), std::move(effects));
            } else {
                auto result = rule(ledger);
                return std::pair(std::move(result), std::move(effects));
            }
        }

        bool add_footprint(Footprint& footprint) const requires requires { &Rule::add_footprint; }
        {
            const std::string_view tenant_id = profile->settings.tenant();
            for (const std::string& id : revocation_ids) footprint.revocation_ids.emplace(tenant_id, id);
            footprint.tenant_ids.insert(tenant_id);
            return rule.add_footprint(tenant_id, footprint);
        }
        void look_ahead(Tables& tables, Lookups& lookups) const requires requires { &Rule::look_ahead; }
        {
            Effects none;
            rule.look_ahead(Ledger{tables, tenant, *profile, now_ms, entropy, none}, lookups);
        }
    };

    template <typename Pending>
    struct [[nodiscard]] Running {
        Pending pending;
        Runtime& runtime;
        Tenant& tenant;
        std::int64_t start_us;
        /// Absent for a read.
        std::optional<std::int64_t> write_queued_us;

        bool await_ready() const { return false; }
        void await_suspend(std::coroutine_handle<> caller) { pending.await_suspend(caller); }
        auto await_resume() try {
            if (write_queued_us) tenant.metrics.commit_time.observe_since(*write_queued_us);
            auto outcome = pending.await_resume();
            runtime.carry_out(outcome.second, tenant, start_us);
            return std::move(outcome.first);
        } catch (const StorageError&) {
            if (write_queued_us && runtime.on_failed_write) runtime.on_failed_write();
            throw;
        }
    };

    template <typename Rule>
    OnLedger<Rule> on_ledger(Tenant& tenant, Rule rule, const Requester& requester) {
        return {rule, tenant, tenant.profile, loop.now_ms(), entropy, requester.revocation_ids};
    }

    void carry_out(const Effects& effects, Tenant& tenant, std::int64_t start_us);
};

}  // namespace reality::bridge
