#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "reality/bridge/store/records.hpp"

namespace reality::bridge {

/// The limits that each instance counts in memory, and tells the others of.
enum class Allowance { quota, wrong_codes };

inline constexpr std::int64_t presence_lease_ms = 15'000;

/// What other instances have committed.
struct Changes {
    /// Some of it may have been missed, so every stream must look in the store.
    bool is_incomplete = false;
    bool has_new_settings = false;
    std::map<PlayerKey, std::int64_t> last_sequences;
    /// Players who have lost a link, or all of them.
    std::vector<PlayerKey> lost_links;
    /// By tenant, when the scheduler next has something new to do.
    std::map<std::string, std::int64_t> due_times;
    /// The tenants that have a new broadcast.
    std::set<std::string, std::less<>> broadcasting;
    /// The connectors that may have an action to carry out, by `scoped_id`.
    std::set<std::string> acting;
    /// By allowance, tenant and key.
    std::map<std::tuple<Allowance, std::string, std::string>, std::int64_t> usage;

    void add_due_time(std::string_view tenant_id, std::int64_t due_at_ms) {
        std::int64_t& earliest = due_times.try_emplace(std::string(tenant_id), due_at_ms).first->second;
        earliest = std::min(earliest, due_at_ms);
    }
};

/// The settings that must be the same on every instance, sealed. The higher revision wins.
struct SharedSettings {
    std::int64_t revision = 0;
    std::string digest;
    std::string sealed;
};

/// The part of `Tables` that only a store shared by several instances has.
class ClusterTables {
public:
    virtual ~ClusterTables() = default;

    /// Has `wake` called, from another thread, when there may be changes. A call may be lost.
    /// An empty `wake` ends that, and waits for a call under way.
    virtual void listen(std::function<void()> wake) = 0;
    /// What is new since the last call. Its cost depends on nothing but their number.
    virtual Changes read_changes() = 0;
    /// Reaches the others with this commit.
    virtual void note_usage(Allowance allowance, std::string_view tenant_id, std::string_view key) = 0;
    virtual void note_due_time(std::string_view tenant_id, std::int64_t due_at_ms) = 0;
    virtual void note_action(std::string_view tenant_id, std::string_view connector) = 0;

    /// Says for the next `presence_lease_ms` that this instance serves the tenant, and how its sources are
    /// doing. False when the last lease had lapsed, and its presence with it.
    virtual bool renew_lease(std::string_view tenant_id, std::string_view sources) = 0;
    virtual std::vector<std::string> sources_elsewhere(std::string_view tenant_id) = 0;
    /// These players' games are connected to this instance, while its lease lasts.
    virtual void add_presence(std::string_view tenant_id, std::span<const PlayerKey> players) = 0;
    virtual void erase_presence(std::string_view tenant_id, std::span<const PlayerKey> players) = 0;
    virtual bool is_connected_elsewhere(std::string_view tenant_id, PlayerKey player) = 0;
    virtual std::vector<PlayerKey> connected_elsewhere(std::string_view tenant_id) = 0;

    /// Takes the lead of the tenant if nobody has it. It lasts until this instance loses the database.
    virtual bool leads(std::string_view tenant_id) = 0;

    /// Without `sealed`, unless the revision is above `known_revision`.
    virtual std::optional<SharedSettings> find_settings(std::string_view tenant_id,
                                                        std::int64_t known_revision) = 0;
    /// Does nothing unless the revision is above the store's.
    virtual void offer_settings(std::string_view tenant_id, const SharedSettings& settings) = 0;
};

}  // namespace reality::bridge
