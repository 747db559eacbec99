#include "reality/bridge/store/postgres/signal_table.hpp"

#include <array>

#include "reality/bridge/store/checksum.hpp"
#include "reality/bridge/store/rows.hpp"
#include "reality/bridge/store/signing.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::postgres {
namespace {

constexpr std::size_t rows_per_insert_max = 1000;

}  // namespace

const KnownKey& SignalTable::look_up(PlayerKey player, std::string_view dedupe_key) {
    auto& known = session_.memo.dedupe_keys;
    const std::pair key(player, std::string(dedupe_key));
    if (const auto found = known.find(key); found != known.end()) return found->second;
    ask_for_keys({{player, dedupe_key}});
    take_keys({{player, dedupe_key}});
    if (session_.is_writing()) return known.at(key);
    return fetched_ = std::move(known.extract(key).mapped());
}

void SignalTable::ask_for_keys(const Keys& keys) {
    if (keys.empty()) return;
    flush();
    auto players = Column::of<std::int64_t>();
    auto hashes = Column::of<std::int64_t>();
    auto texts = Column::of<Bytes>();
    for (const auto& [player, dedupe_key] : keys) {
        players.add(player);
        hashes.add(std::int64_t{dedupe_hash(session_.hash_key(), dedupe_key)});
        texts.add(Bytes{dedupe_key});
    }
    // EXISTS is judged once, and spares each key the two tables that are usually empty.
    session_.connection().ask(
        "SELECT k.player, k.key, f.id, f.sequence "
        "FROM (SELECT unnest($1) AS player, unnest($2) AS hash, unnest($3) AS key) k, LATERAL ("
        "SELECT id, sequence FROM signals "
        "WHERE (player << 32) + key_hash = (k.player << 32) + k.hash AND player + 0 = k.player "
        "AND dedupe_key = k.key "
        "UNION ALL SELECT id, sequence FROM pruned_keys "
        "WHERE EXISTS (SELECT FROM pruned_keys) AND player = k.player AND dedupe_key = k.key "
        "UNION ALL SELECT id, NULL FROM scheduled "
        "WHERE EXISTS (SELECT FROM scheduled) AND player = k.player AND dedupe_key = k.key OFFSET 0) f",
        players, hashes, texts);
}

void SignalTable::take_keys(const Keys& keys) {
    if (keys.empty()) return;
    Rows rows = session_.connection().answer();
    auto& known = session_.memo.dedupe_keys;
    for (const auto& [player, dedupe_key] : keys) known[{player, std::string(dedupe_key)}] = {};
    while (rows.next()) {
        const PlayerKey player = rows.take_integer();
        KnownKey& found = known[{player, rows.take_string()}];
        std::string id = rows.take_string();
        if (const auto sequence = rows.take_optional_integer(); !sequence) {
            found.scheduled_id = std::move(id);
        } else if (!found.signal) {
            found.signal = {.sequence = *sequence, .id = std::move(id)};
        }
    }
}

std::vector<StoredSignal> SignalTable::read(PlayerKey player, std::int64_t after, std::int64_t through) {
    flush();
    std::vector<StoredSignal> signals;
    Rows rows = session_.connection().query(
        "SELECT id, name, source, dedupe_key, received_at, occurred_at, expires_at, encode(evidence_hash, "
        "'hex'), "
        "sequence, is_broadcast, signature, signed_as, checksum FROM signals "
        "WHERE player = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence",
        player, after, through);
    while (rows.next()) {
        StoredSignal signal = take_signal_content(rows);
        signal.sequence = rows.take_integer();
        signal.is_broadcast = rows.take_flag();
        signal.signature = rows.take_string();
        signal.signed_as = rows.take_integer();
        if (rows.take_integer() == signal_checksum(session_.hash_key(), player, signal))
            signals.push_back(std::move(signal));
    }
    return signals;
}

std::vector<Gap> SignalTable::gaps(PlayerKey player, std::int64_t after, std::int64_t through) {
    std::vector<Gap> found;
    Rows rows = session_.connection().query(
        "SELECT greatest(first_sequence, $2 + 1), least(last_sequence, $3) FROM gaps "
        "WHERE player = $1 AND last_sequence > $2 AND first_sequence <= $3 AND $2 < $3 ORDER BY "
        "last_sequence",
        player, after, through);
    while (rows.next()) found.push_back({rows.take_integer(), rows.take_integer()});
    return found;
}

void SignalTable::append(PlayerKey player, StoredSignal signal) {
    note_last_sequence(player, signal.sequence);
    // A key that nobody has looked up stays out, so that loading a whole store takes no memory.
    const auto known = session_.memo.dedupe_keys.find({player, signal.dedupe_key});
    if (known != session_.memo.dedupe_keys.end())
        known->second.signal = {.sequence = signal.sequence, .id = signal.id};
    waiting_.emplace_back(player, std::move(signal));
    if (waiting_.size() >= rows_per_insert_max) flush();
}

void SignalTable::skip(PlayerKey player, Gap gap) {
    add_gap(player, gap);
    note_last_sequence(player, gap.last);
    if (last_sequences_.size() >= rows_per_insert_max) flush();
}

void SignalTable::prune(PlayerKey player, const StoredSignal& signal) {
    flush();
    Connection& connection = session_.connection();
    connection.execute("DELETE FROM signals WHERE player = $1 AND sequence = $2", player, signal.sequence);
    connection.execute(
        "INSERT INTO pruned_keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT (player, dedupe_key) "
        "DO UPDATE SET id = $3, sequence = $4, received_at = $5",
        player, Bytes{signal.dedupe_key}, signal.id, signal.sequence, signal.received_at_ms);
    add_gap(player, {signal.sequence, signal.sequence});
}

// Joins it with the gap that ends just before it, and the one that starts just after.
void SignalTable::add_gap(PlayerKey player, Gap gap) {
    session_.connection().execute(
        "WITH joined AS (DELETE FROM gaps WHERE player = $1 AND first_sequence <= $3 + 1 AND last_sequence = "
        "ANY "
        "(ARRAY[$2 - 1, (SELECT min(last_sequence) FROM gaps WHERE player = $1 AND last_sequence > $3)]) "
        "RETURNING first_sequence, last_sequence) "
        "INSERT INTO gaps SELECT $1, greatest($3, max(last_sequence)), least($2, min(first_sequence)) FROM "
        "joined",
        player, gap.first, gap.last);
}

void SignalTable::note_last_sequence(PlayerKey player, std::int64_t sequence) {
    last_sequences_[player] = sequence;
    session_.cluster.outgoing().last_sequences[player] = sequence;
}

void SignalTable::flush() {
    if (last_sequences_.empty()) return;
    const Column numbers = Column::of<std::int64_t>();
    const Column texts = Column::of<std::string_view>();
    const Column blobs = Column::of<Bytes>();
    // In the order of the table's columns.
    std::array columns{
        numbers, numbers, numbers, numbers, numbers, numbers, numbers, numbers, Column::of<bool>(),
        texts,   texts,   texts,   blobs,   blobs,   blobs};
    const std::string& key = session_.hash_key();
    for (auto& [player, signal] : waiting_) {
        if (signal.pending_signature) signal.signature = signal.pending_signature->signature();
        const auto evidence = signal.evidence_hash ? from_hex(*signal.evidence_hash) : std::nullopt;
        Column* column = columns.data();
        for (const Value& value : std::initializer_list<Value>{
                 player, signal.sequence, signal.received_at_ms, signal.occurred_at_ms, signal.expires_at_ms,
                 signal.signed_as, std::int64_t{dedupe_hash(key, signal.dedupe_key)},
                 signal_checksum(key, player, signal), signal.is_broadcast, signal.id, signal.name,
                 signal.source, Bytes{signal.dedupe_key},
                 evidence ? std::optional(Bytes{*evidence}) : std::nullopt, Bytes{signal.signature}})
            column++->add(value);
    }
    Connection& connection = session_.connection();
    const auto insert = [&](const auto&... arrays) {
        connection.execute(
            "INSERT INTO signals SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), "
            "unnest($6), "
            "unnest($7), unnest($8), unnest($9), unnest($10), unnest($11), unnest($12), unnest($13), "
            "unnest($14), "
            "unnest($15)",
            arrays...);
    };
    std::apply(insert, columns);

    Column players = numbers;
    Column sequences = numbers;
    for (const auto& [player, sequence] : last_sequences_) {
        players.add(player);
        sequences.add(sequence);
    }
    // The keys ascend, so `width_bucket` finds each one's place by bisection.
    connection.execute("UPDATE players SET last_sequence = ($2)[width_bucket(key, $1)] WHERE key = ANY ($1)",
                       players, sequences);
    discard();
}

void SignalTable::discard() {
    waiting_.clear();
    last_sequences_.clear();
}

}  // namespace reality::postgres
