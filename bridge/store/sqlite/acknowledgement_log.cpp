#include "reality/bridge/store/sqlite/acknowledgement_log.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge::sqlite {

AcknowledgementLog::AcknowledgementLog(Connection& connection, std::int64_t window)
    : connection_(connection), window_(window) {
    Rows rows =
        connection_.query(table_named("acknowledgements").select(Dialect::sqlite, "ORDER BY position"));
    while (rows.next()) {
        last_position_ = take_position(rows);
        const PlayerKey player = rows.take_integer();
        if (auto hash = rows.take_optional_string()) {
            latest_[player] = {last_position_, std::move(*hash), rows.take_integer(), rows.take_integer(),
                               rows.take_integer()};
        } else {
            latest_.erase(player);
        }
    }
}

void AcknowledgementLog::append(const Player& player, const Capability& renewed) {
    Entry& entry = latest_[player.key];
    latest_before_.try_emplace(player.key, entry.position == 0 ? std::nullopt : std::optional(entry));
    // This one does not replace the renewal of another device.
    if (!entry.capability_hash.empty() && entry.capability_hash != renewed.hash)
        copy_into_rows(player.key, entry);
    entry = {++last_position_, renewed.hash, renewed.expires_at_ms, player.acknowledged,
             player.unacknowledged_exempt};
    connection_.execute("INSERT INTO acknowledgements VALUES (?, ?, ?, ?, ?, ?)", entry.position, player.key,
                        Bytes{entry.capability_hash}, entry.expires_at_ms, entry.acknowledged,
                        entry.unacknowledged_exempt);
}

void AcknowledgementLog::append(const Player& player) {
    const auto found = latest_.find(player.key);
    append(player, found == latest_.end() ? Capability()
                                          : Capability{.hash = found->second.capability_hash,
                                                       .expires_at_ms = found->second.expires_at_ms});
}

void AcknowledgementLog::bring_up_to_date(Player& player) const {
    const auto found = latest_.find(player.key);
    if (found == latest_.end()) return;
    player.acknowledged = found->second.acknowledged;
    player.unacknowledged_exempt = found->second.unacknowledged_exempt;
}

void AcknowledgementLog::bring_up_to_date(Capability& capability) const {
    const auto found = latest_.find(capability.player);
    if (found != latest_.end() && found->second.capability_hash == capability.hash)
        capability.expires_at_ms = found->second.expires_at_ms;
}

void AcknowledgementLog::close(PlayerKey player) {
    const auto open = latest_.extract(player);
    if (!open) return;
    latest_before_.try_emplace(player, open.mapped());
    copy_into_rows(player, open.mapped());
    connection_.execute("INSERT INTO acknowledgements (position, player) VALUES (?, ?)", ++last_position_,
                        player);
}

void AcknowledgementLog::settle() {
    // In steps of a few pages, so that most commits leave the old end of the table alone.
    const std::int64_t window_start = last_position_ - window_;
    if (window_start - dropped_through_ > window_ / 128) drop_through(window_start);
}

void AcknowledgementLog::empty_window() {
    drop_through(last_position_);
}

void AcknowledgementLog::begin() {
    // Unlike `clear`, this does not cost as much as the largest transaction ever did.
    if (!latest_before_.empty()) latest_before_ = decltype(latest_before_)();
    dropped_through_before_ = dropped_through_;
    last_position_before_ = last_position_;
}

void AcknowledgementLog::undo() {
    for (auto& [player, entry] : latest_before_) {
        latest_.erase(player);
        if (entry) latest_.emplace(player, std::move(*entry));
    }
    dropped_through_ = dropped_through_before_;
    last_position_ = last_position_before_;
}

void AcknowledgementLog::copy_into_rows(PlayerKey player, const Entry& entry) {
    connection_.execute("UPDATE players SET acknowledged = ?, unacknowledged_exempt = ? WHERE key = ?",
                        entry.acknowledged, entry.unacknowledged_exempt, player);
    connection_.execute("UPDATE capabilities SET expires_at = ? WHERE hash = ?", entry.expires_at_ms,
                        Bytes{entry.capability_hash});
}

void AcknowledgementLog::drop_through(std::int64_t position) {
    for (Rows leaving =
             connection_.query("SELECT player FROM acknowledgements WHERE position <= ?", position);
         leaving.next();) {
        const auto found = latest_.find(leaving.take_integer());
        if (found == latest_.end() || found->second.position > position) continue;
        copy_into_rows(found->first, found->second);
        latest_before_.try_emplace(found->first, found->second);
        latest_.erase(found);
    }
    connection_.execute("DELETE FROM acknowledgements WHERE position <= ?", position);
    dropped_through_ = position;
}

}  // namespace reality::bridge::sqlite
