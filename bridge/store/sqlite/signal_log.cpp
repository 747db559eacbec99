#include "reality/bridge/store/sqlite/signal_log.hpp"

#include <algorithm>

#include "reality/bridge/store/catalogue.hpp"
#include "reality/bridge/store/signal_rows.hpp"

namespace reality::bridge::sqlite {
namespace {

// Keeps the scan of one player's entries short, and so the work of indexing them.
constexpr std::size_t entries_per_player_max = 64;

}  // namespace

SignalLog::SignalLog(Connection& connection, std::int64_t window) : connection_(connection), window_(window) {
    Rows store = connection_.query("SELECT hash_key, indexed_through FROM store");
    if (!store.next()) throw StorageError("the table \"store\" has lost its row");
    hash_key_ = store.take_string();
    last_position_ = indexed_through_ = take_position(store);
    has_pruned_keys_ = connection_.integer("SELECT 1 FROM pruned_keys LIMIT 1") != 0;

    std::unordered_map<PlayerKey, std::int64_t> last_indexed;
    Rows rows = connection_.query(
        "SELECT position, player, sequence, dedupe_key FROM signals WHERE position > ? ORDER BY position",
        indexed_through_);
    while (rows.next()) {
        last_position_ = take_position(rows);
        const PlayerKey player = rows.take_integer();
        const std::int64_t sequence = rows.take_integer();
        const auto [known, is_new] = last_indexed.try_emplace(player);
        if (is_new) known->second = last_indexed_sequence(player);
        if (sequence > known->second)
            remember(player, {last_position_, sequence, dedupe_hash(hash_key_, rows.take_string())});
    }
}

std::int64_t SignalLog::last_sequence(PlayerKey player) {
    const auto& entries = recent_entries(player);
    return entries.empty() ? last_indexed_sequence(player) : entries.back().sequence;
}

std::optional<StoredSignal> SignalLog::find(PlayerKey player, std::string_view dedupe_key) {
    const std::int32_t key_hash = dedupe_hash(hash_key_, dedupe_key);
    std::vector<std::int64_t> candidates;
    for (const Entry& entry : recent_entries(player)) {
        if (entry.key_hash == key_hash) candidates.push_back(entry.position);
    }
    Rows indexed = connection_.query("SELECT position FROM signals_by_key WHERE player = ? AND key_hash = ?",
                                     player, key_hash);
    while (indexed.next()) candidates.push_back(indexed.take_integer());

    for (const std::int64_t position : candidates) {
        auto row = row_at(player, position);
        if (row && row->signal.dedupe_key == dedupe_key) return std::move(row->signal);
    }
    if (!has_pruned_keys_) return std::nullopt;
    Rows pruned = connection_.query(
        "SELECT id, sequence FROM pruned_keys WHERE player = ? AND dedupe_key = ?", player, dedupe_key);
    if (!pruned.next()) return std::nullopt;
    return StoredSignal{{.id = pruned.take_string()}, pruned.take_integer()};
}

std::vector<StoredSignal> SignalLog::read(PlayerKey player, std::int64_t after, std::int64_t through) {
    std::vector<StoredSignal> signals;
    const auto add = [&](std::int64_t position, std::int64_t sequence) {
        auto row = row_at(player, position);
        if (row && row->signal.sequence == sequence && row->matches_checksum)
            signals.push_back(std::move(row->signal));
    };
    Rows indexed = connection_.query(
        R"sql(
        SELECT position, sequence FROM signals_by_sequence WHERE player = ? AND sequence > ? AND sequence <= ?
        ORDER BY sequence)sql",
        player, after, through);
    while (indexed.next()) {
        const std::int64_t position = indexed.take_integer();
        add(position, indexed.take_integer());
    }
    for (const Entry& entry : recent_entries(player)) {
        if (entry.sequence > after && entry.sequence <= through) add(entry.position, entry.sequence);
    }
    return signals;
}

bool SignalLog::has_row(PlayerKey player, std::int64_t sequence) {
    return std::ranges::count(recent_entries(player), sequence, &Entry::sequence) > 0 ||
           row_at(player, connection_.integer(
                              "SELECT position FROM signals_by_sequence WHERE player = ? AND sequence = ?",
                              player, sequence));
}

void SignalLog::remove(PlayerKey player, const StoredSignal& signal) {
    index(player);
    const std::int64_t position = connection_.integer(
        "DELETE FROM signals_by_sequence WHERE player = ? AND sequence = ? RETURNING position", player,
        signal.sequence);
    connection_.execute("DELETE FROM signals WHERE position = ?", position);
    connection_.execute("DELETE FROM signals_by_key WHERE player = ? AND key_hash = ? AND position = ?",
                        player, dedupe_hash(hash_key_, signal.dedupe_key), position);
    has_pruned_keys_ = true;
}

void SignalLog::append(PlayerKey player, const StoredSignal& signal) {
    static const std::string insert = table_named("signals").insert_whole(Dialect::sqlite, "position");
    SignalRow row(hash_key_, player, signal);
    row.values.emplace_back(last_position_ + 1);
    connection_.execute_with(insert, row.values);
    note_change(player);
    const Entry entry{++last_position_, signal.sequence, dedupe_hash(hash_key_, signal.dedupe_key)};
    if (remember(player, entry) >= entries_per_player_max) index(player);
}

void SignalLog::settle() {
    // Memory holds half a round's entries on average, so a round ends a little before the window does.
    while (entries_held_ > window_ * 7 / 16) {
        const auto next = sweep_.upper_bound(last_swept_);
        last_swept_ = next == sweep_.end() ? *sweep_.begin() : *next;
        index(last_swept_);
    }
    const std::int64_t window_start = last_position_ - window_;
    while (!oldest_first_.empty() && oldest_first_.begin()->first <= window_start)
        index(oldest_first_.begin()->second);

    // A mark that lags only makes opening read a little more, and moving it costs a page.
    if (window_start - indexed_through_ <= window_ / 16) return;
    indexed_through_ = window_start;
    connection_.execute("UPDATE store SET indexed_through = ?", indexed_through_);
}

void SignalLog::empty_window() {
    while (!oldest_first_.empty()) index(oldest_first_.begin()->second);
    indexed_through_ = last_position_;
    connection_.execute("UPDATE store SET indexed_through = ?", indexed_through_);
}

void SignalLog::begin() {
    changes_.emplace();
    last_position_before_ = last_position_;
    indexed_through_before_ = indexed_through_;
}

void SignalLog::note_change(PlayerKey player, const std::vector<Entry>& indexed) {
    if (changes_ && std::ssize(*changes_) > window_default) changes_.reset();
    if (changes_) changes_->push_back({player, indexed});
}

bool SignalLog::undo() {
    if (!changes_) return false;
    for (; !changes_->empty(); changes_->pop_back()) {
        auto& change = changes_->back();
        if (change.indexed.empty()) {
            change.indexed = forget(change.player);
            change.indexed.pop_back();
        }
        for (const Entry& entry : change.indexed) remember(change.player, entry);
    }
    changes_.reset();
    last_position_ = last_position_before_;
    indexed_through_ = indexed_through_before_;
    return true;
}

std::size_t SignalLog::remember(PlayerKey player, const Entry& entry) {
    auto& entries = recent_[player];
    if (entries.empty()) {
        oldest_first_.emplace_hint(oldest_first_.end(), entry.position, player);
        sweep_.insert(player);
    }
    ++entries_held_;
    entries.push_back(entry);
    return entries.size();
}

const std::vector<SignalLog::Entry>& SignalLog::recent_entries(PlayerKey player) const {
    static const std::vector<Entry> none;
    const auto found = recent_.find(player);
    return found == recent_.end() ? none : found->second;
}

std::vector<SignalLog::Entry> SignalLog::forget(PlayerKey player) {
    const auto entries = recent_.extract(player);
    if (!entries) return {};
    oldest_first_.erase(entries.mapped().front().position);
    sweep_.erase(player);
    entries_held_ -= std::ssize(entries.mapped());
    return std::move(entries.mapped());
}

void SignalLog::index(PlayerKey player) {
    const std::vector<Entry> entries = forget(player);
    if (!entries.empty()) note_change(player, entries);
    for (const Entry& entry : entries) {
        // OR IGNORE: a row damaged into a twin of another must not fail every commit from then on.
        connection_.execute("INSERT OR IGNORE INTO signals_by_sequence VALUES (?, ?, ?)", player,
                            entry.sequence, entry.position);
        connection_.execute("INSERT OR IGNORE INTO signals_by_key VALUES (?, ?, ?)", player, entry.key_hash,
                            entry.position);
    }
}

std::int64_t SignalLog::last_indexed_sequence(PlayerKey player) {
    return std::max(
        connection_.integer("SELECT max(sequence) FROM signals_by_sequence WHERE player = ?", player),
        connection_.integer("SELECT max(last_sequence) FROM gaps WHERE player = ?", player));
}

std::optional<CheckedSignal> SignalLog::row_at(PlayerKey player, std::int64_t position) {
    static const std::string select = table_named("signals").select(Dialect::sqlite, "WHERE position = ?");
    return connection_.query(select, position).first([&](Rows& row) {
        return take_signal(row, hash_key_, player);
    });
}

}  // namespace reality::bridge::sqlite
