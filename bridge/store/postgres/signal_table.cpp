#include "reality/bridge/store/postgres/signal_table.hpp"

#include "reality/bridge/store/catalogue.hpp"
#include "reality/bridge/store/signal_rows.hpp"

namespace reality::bridge::postgres {
namespace {

constexpr std::size_t rows_per_insert_max = 1000;

}  // namespace

const KnownKey& SignalTable::look_up(PlayerKey player, std::string_view dedupe_key) {
    auto& known = session_.cache.dedupe_keys;
    const std::pair key(player, std::string(dedupe_key));
    if (const auto found = known.find(key); found != known.end()) return found->second;
    ask_for_keys({{player, dedupe_key}});
    take_keys({{player, dedupe_key}});
    if (session_.is_writing()) return known.at(key);
    return fetched_ = std::move(known.extract(key).mapped());
}

void SignalTable::ask_for_keys(const DedupeKeys& keys) {
    if (keys.empty()) return;
    flush();
    Array players(SqlType::number);
    Array hashes(SqlType::number);
    Array texts(SqlType::raw_text);
    for (const auto& [player, dedupe_key] : keys) {
        players.add(player);
        hashes.add(dedupe_hash(session_.hash_key(), dedupe_key));
        texts.add(RawText{dedupe_key});
    }
    // EXISTS is judged once, and spares each key the two tables that are usually empty.
    session_.connection().ask(
        R"sql(
        SELECT k.player, k.key, f.id, f.sequence
        FROM (SELECT unnest($1) AS player, unnest($2) AS hash, unnest($3) AS key) k, LATERAL (
            SELECT id, sequence FROM signals
            WHERE (player << 32) + key_hash = (k.player << 32) + k.hash AND player + 0 = k.player
              AND dedupe_key = k.key
            UNION ALL SELECT id, sequence FROM pruned_keys
            WHERE EXISTS (SELECT FROM pruned_keys) AND player = k.player AND dedupe_key = k.key
            UNION ALL SELECT id, NULL FROM scheduled
            WHERE EXISTS (SELECT FROM scheduled) AND player = k.player AND dedupe_key = k.key
            OFFSET 0) f)sql",
        players, hashes, texts);
}

void SignalTable::take_keys(const DedupeKeys& keys) {
    if (keys.empty()) return;
    Rows rows = session_.connection().answer();
    auto& known = session_.cache.dedupe_keys;
    for (const auto& [player, dedupe_key] : keys) known[{player, std::string(dedupe_key)}] = {};
    while (rows.next()) {
        const PlayerKey player = rows.take_integer();
        KnownKey& found = known[{player, rows.take_string()}];
        std::string id = rows.take_string();
        if (const auto sequence = rows.take_optional_integer(); !sequence) {
            found.scheduled_id = std::move(id);
        } else if (!found.signal) {
            found.signal = {{.id = std::move(id)}, *sequence};
        }
    }
}

std::vector<StoredSignal> SignalTable::read(PlayerKey player, std::int64_t after, std::int64_t through) {
    static const std::string select = table_named("signals").select(
        Dialect::postgres, "WHERE player = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence");
    flush();
    std::vector<StoredSignal> signals;
    for (Rows rows = session_.connection().query(select, player, after, through); rows.next();) {
        CheckedSignal row = take_signal(rows, session_.hash_key(), player);
        if (row.matches_checksum) signals.push_back(std::move(row.signal));
    }
    return signals;
}

void SignalTable::append(PlayerKey player, StoredSignal signal) {
    note_last_sequence(player, signal.sequence);
    // A key that nobody has looked up stays out, so that loading a whole store takes no memory.
    const auto known = session_.cache.dedupe_keys.find({player, signal.dedupe_key});
    if (known != session_.cache.dedupe_keys.end())
        known->second.signal = {{.id = signal.id}, signal.sequence};
    waiting_.emplace_back(player, std::move(signal));
    if (waiting_.size() >= rows_per_insert_max) flush();
}

bool SignalTable::set_exempt_count(PlayerKey player, std::int64_t count) {
    if (!last_sequences_.contains(player)) return false;
    exempt_counts_[player] = count;
    return true;
}

void SignalTable::skip_to(PlayerKey player, std::int64_t sequence) {
    note_last_sequence(player, sequence);
    if (last_sequences_.size() >= rows_per_insert_max) flush();
}

void SignalTable::remove(PlayerKey player, std::int64_t sequence) {
    flush();
    session_.connection().execute("DELETE FROM signals WHERE player = $1 AND sequence = $2", player,
                                  sequence);
}

void SignalTable::note_last_sequence(PlayerKey player, std::int64_t sequence) {
    last_sequences_[player] = sequence;
    session_.cluster.outgoing().last_sequences[player] = sequence;
}

void SignalTable::flush() {
    if (last_sequences_.empty()) return;
    static const std::string insert = table_named("signals").insert_whole(Dialect::postgres, "key_hash");
    Connection& connection = session_.connection();
    Batch rows;
    for (auto& [player, signal] : waiting_) {
        SignalRow row(session_.hash_key(), player, signal);
        row.values.emplace_back(dedupe_hash(session_.hash_key(), signal.dedupe_key));
        rows.add(row.values);
    }
    rows.insert(connection, insert);

    Array players(SqlType::number);
    Array sequences(SqlType::number);
    Array counts(SqlType::number);
    for (const auto& [player, sequence] : last_sequences_) {
        players.add(player);
        sequences.add(sequence);
        counts.add(exempt_counts_.contains(player) ? exempt_counts_.at(player) : -1);
    }
    // The keys ascend, so `width_bucket` finds each one's place by bisection.
    connection.execute(R"sql(
        UPDATE players SET last_sequence = ($2)[width_bucket(key, $1)],
            unacknowledged_exempt = coalesce(nullif(($3)[width_bucket(key, $1)], -1), unacknowledged_exempt)
        WHERE key = ANY ($1))sql",
                       players, sequences, counts);
    discard();
}

void SignalTable::discard() {
    waiting_.clear();
    last_sequences_.clear();
    exempt_counts_.clear();
}

}  // namespace reality::bridge::postgres
