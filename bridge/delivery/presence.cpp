#include "reality/bridge/delivery/presence.hpp"

#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t presence_review_ms = 500;
constexpr std::int64_t reviews_per_renewal = presence_lease_ms / 3 / presence_review_ms;

struct PresenceChange {
    std::string_view tenant_id;
    /// Present when the lease is to be renewed.
    const std::optional<std::string>& sources;
    std::span<const PlayerKey> present;
    std::span<const PlayerKey> gone;

    /// False when all that was said earlier has lapsed.
    bool operator()(Tables& tables) const {
        const bool has_lasted = !sources || tables.cluster()->renew_lease(tenant_id, *sources);
        if (!gone.empty()) tables.cluster()->erase_presence(tenant_id, gone);
        if (!present.empty()) tables.cluster()->add_presence(tenant_id, present);
        return has_lasted;
    }
    // These rows are this instance's alone, so nobody need wait for them.
    static bool add_footprint(Footprint& /*footprint*/) { return true; }
};

}  // namespace

Presence::Presence(Runtime& runtime, Tenant& tenant)
    : runtime_(runtime), tenant_(tenant), timer_(runtime.loop.make_timer([this] { review(); })) {
    if (runtime.store.is_shared()) timer_->start(presence_review_ms);
}

net::Task<bool> Presence::announce(PlayerKey player) {
    tenant_.listeners.linger(player, runtime_.loop.now_ms());
    return write({player}, {});
}

net::Detached Presence::review() {
    std::vector<PlayerKey> present = tenant_.listeners.connected(runtime_.loop.now_ms());
    std::vector<PlayerKey> gone;
    std::ranges::set_difference(announced_, present, std::back_inserter(gone));
    std::erase_if(present, [&](PlayerKey player) { return announced_.contains(player); });
    --reviews_until_renewal_;
    net::Task<bool> writing = write(std::move(present), std::move(gone));
    co_await std::move(writing);
    if (timer_) timer_->start(presence_review_ms);
}

net::Task<bool> Presence::write(std::vector<PlayerKey> present, std::vector<PlayerKey> gone) {
    const std::string tenant_id(tenant_.profile->settings.tenant());
    std::optional<std::string> sources = compact_json(runtime_.supervisor.describe(tenant_id));
    if (reviews_until_renewal_ > 0 && sources == told_of_sources_) sources.reset();
    if (!sources && present.empty() && gone.empty()) co_return true;

    for (const PlayerKey player : gone) announced_.erase(player);
    try {
        const PresenceChange change{tenant_id, sources, present, gone};
        const bool has_lasted = co_await runtime_.store.write(change);
        if (!has_lasted) announced_.clear();
    } catch (const StorageError& error) {
        runtime_.note_store_failure(error.what());
        // The next review tries again.
        announced_.insert(gone.begin(), gone.end());
        reviews_until_renewal_ = 0;
        co_return false;
    }
    announced_.insert(present.begin(), present.end());
    if (sources) {
        told_of_sources_ = std::move(*sources);
        reviews_until_renewal_ = reviews_per_renewal;
    }
    co_return true;
}

}  // namespace reality::bridge
