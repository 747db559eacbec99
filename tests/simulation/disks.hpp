#pragma once

#include "reality/bridge/store/tables.hpp"
#include "reality/platform/system.hpp"
#include "reality/tests/simulation/world.hpp"

namespace reality::simulation {

/// A device's one folder. Any call may fail, and a name survives a power cut only once the folder is synced.
class SaveDisk final : public FileSystem {
public:
    explicit SaveDisk(World& world) : world_(world) {}

    std::optional<std::string> read(const std::string& path, std::size_t bytes_max) override;
    void write_synced(const std::string& path, std::string_view bytes, FileAccess access) override;
    void rename(const std::string& from, const std::string& to) override;
    void sync_folder_of(const std::string& path) override;
    void remove(const std::string& path) override;

    void lose_power() { visible_ = durable_; }
    /// What a power cut would leave.
    std::optional<std::string> durable(const std::string& path) const;

private:
    void maybe_fail(const std::string& path);

    World& world_;
    std::map<std::string, std::string> visible_;
    std::map<std::string, std::string> durable_;
};

/// A real database whose commits may fail, before or after they reach the disk.
class FaultyDatabase final : public bridge::Database {
public:
    FaultyDatabase(World& world, std::unique_ptr<bridge::Database> real)
        : world_(world), real_(std::move(real)) {}

    /// From now on nothing is read or written.
    void lose_power() { powered_ = false; }

    std::string_view kind() const override { return real_->kind(); }
    void begin_reads(const bridge::Footprint& footprint) override;
    void end_reads() noexcept override { real_->end_reads(); }
    void begin() override;
    void commit() override;
    void rollback() noexcept override;
    std::optional<bridge::StoredSignal> find_signal(bridge::PlayerKey player,
                                                    std::string_view dedupe_key) override;
    std::optional<bridge::Player> find_player(bridge::PlayerKey key) override;
    bridge::PlayerKey add_player(const bridge::Player& player) override;
    void update_player(const bridge::Player& player) override;
    void add_broadcast(std::string_view tenant_id, const SignalContent& signal, bool is_retained) override;
    void append_signal(const bridge::Player& player, bridge::StoredSignal signal) override;

    // The rest only passes calls on.
    std::optional<bridge::Player> find_player(std::string_view tenant_id, std::string_view id) override {
        return real_->find_player(tenant_id, id);
    }
    bridge::Player up_to_date(bridge::Player stored) override { return real_->up_to_date(std::move(stored)); }
    void record_acknowledgement(const bridge::Player& player, const bridge::Capability& renewed) override {
        real_->record_acknowledgement(player, renewed);
    }
    void record_exempt_count(const bridge::Player& player) override { real_->record_exempt_count(player); }
    void erase_player(const bridge::Player& player) override { real_->erase_player(player); }
    std::optional<bridge::Capability> find_capability(std::string_view hash) override {
        return real_->find_capability(hash);
    }
    std::vector<bridge::Capability> capabilities_of(bridge::PlayerKey player) override {
        return real_->capabilities_of(player);
    }
    void put_capability(const bridge::Capability& capability) override { real_->put_capability(capability); }
    bridge::PlayerKey erase_capability(std::string_view hash) override {
        return real_->erase_capability(hash);
    }
    bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) override {
        return real_->is_token_revoked(tenant_id, revocation_id);
    }
    void revoke_token(std::string_view tenant_id, std::string_view revocation_id) override {
        real_->revoke_token(tenant_id, revocation_id);
    }
    std::int64_t last_broadcast(std::string_view tenant_id) override {
        return real_->last_broadcast(tenant_id);
    }
    std::vector<bridge::StoredSignal> read_signals(bridge::PlayerKey player, std::int64_t after,
                                                   std::int64_t through) override {
        return real_->read_signals(player, after, through);
    }
    void skip_to(const bridge::Player& player, std::int64_t last_sequence) override {
        real_->skip_to(player, last_sequence);
    }
    void prune_signal(bridge::PlayerKey player, const bridge::StoredSignal& signal) override {
        real_->prune_signal(player, signal);
    }
    bridge::SqlConnection& sql() override { return real_->sql(); }
    bridge::ScheduleTable& schedule() override { return real_->schedule(); }
    const std::string& hashing_key(std::string_view tenant_id) override {
        return real_->hashing_key(tenant_id);
    }
    void flush() override { real_->flush(); }

private:
    World& world_;
    std::unique_ptr<bridge::Database> real_;
    bool powered_ = true;
    /// Under `Flaw::replies_before_syncing`, a commit reaches the disk only when the next one begins.
    bool has_unsynced_commit_ = false;
};

}  // namespace reality::simulation
