#pragma once

#include <atomic>
#include <set>

#include "reality/bridge/store/cluster_tables.hpp"
#include "reality/bridge/store/postgres/connection.hpp"

namespace reality::bridge::postgres {

/// What the sessions of one instance share.
struct Instance {
    Instance(std::string store_url, Role its_role);

    const std::string url;
    const Role role;
    /// Marks its notifications and its rows of `news`.
    const std::string id;
    /// No other instance was connected at the last count. One that connects later announces itself.
    std::atomic<bool> is_alone = false;
};

/// How instances hear of each other's commits.
///
/// Each commit adds a row to the change feed, the table `news`. A reader asks for the rows that its previous
/// snapshot could not see, which misses none whatever order transactions commit in. NOTIFY, sent after the
/// commit, only says when to ask.
class Cluster final : public ClusterTables {
public:
    /// `connect` gives the store's connection, open.
    Cluster(std::shared_ptr<Instance> instance, std::function<Connection&()> connect,
            std::function<void()> on_changes);
    ~Cluster() override;

    /// What the open transaction will tell the others.
    Changes& outgoing() { return outgoing_; }
    void before_commit();
    /// Never fails: a lost notice costs only time.
    void after_commit() noexcept;
    void on_rollback() { outgoing_ = {}; }
    void on_new_session();

    void listen(std::function<void()> wake) override;
    Changes read_changes() override;
    void note_usage(Allowance allowance, std::string_view tenant_id, std::string_view key) override;
    void note_due_time(std::string_view tenant_id, std::int64_t due_at_ms) override {
        outgoing_.add_due_time(tenant_id, due_at_ms);
    }
    void note_action(std::string_view tenant_id, std::string_view connector) override {
        outgoing_.acting.insert(scoped_id(tenant_id, connector));
    }
    bool renew_lease(std::string_view tenant_id, std::string_view sources) override;
    std::vector<std::string> sources_elsewhere(std::string_view tenant_id) override;
    void add_presence(std::string_view tenant_id, std::span<const PlayerKey> players) override;
    void erase_presence(std::string_view tenant_id, std::span<const PlayerKey> players) override;
    bool is_connected_elsewhere(std::string_view tenant_id, PlayerKey player) override;
    std::vector<PlayerKey> connected_elsewhere(std::string_view tenant_id) override;
    bool leads(std::string_view tenant_id) override;
    std::optional<SharedSettings> find_settings(std::string_view tenant_id,
                                                std::int64_t known_revision) override;
    void offer_settings(std::string_view tenant_id, const SharedSettings& settings) override;

private:
    class Listener;

    void count_instances();
    std::string holder(std::string_view tenant_id) const { return scoped_id(tenant_id, instance_->id); }

    std::shared_ptr<Instance> instance_;
    std::function<Connection&()> connect_;
    std::function<void()> on_changes_;
    /// Stands for the session. A commit of a lost one may land late, and this instance must then hear of it
    /// too.
    std::string author_;
    Changes outgoing_;
    bool should_notify_ = false;
    std::int64_t counted_at_ms_ = 0;
    /// Of the last reading in this session.
    std::optional<std::string> snapshot_;
    std::int64_t trimmed_at_ms_ = 0;
    std::set<std::string, std::less<>> led_tenants_;
    std::unique_ptr<Listener> listener_;
};

}  // namespace reality::bridge::postgres
