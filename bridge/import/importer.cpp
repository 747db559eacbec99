#include "reality/bridge/import/importer.hpp"

#include <algorithm>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/transport/wire/names.hpp"
#include "reality/transport/wire/signal.hpp"

namespace reality::bridge::reference {
namespace {

constexpr std::int64_t rows_per_batch = 10'000;

std::optional<Signal> usable_payload(const Json& row) {
    const auto parts = split(row["jws"].text(), '.');
    const auto is_part = [](std::string_view part) { return !part.empty() && is_made_of(part, "_-"); };
    if (parts.size() != 3 || !std::ranges::all_of(parts, is_part)) return std::nullopt;
    if (const Json* payload = row.find("payload")) return read_signal_payload(*payload);
    // Version 4.1.1 kept the signed form only.
    return read_signal_payload(try_parse_json(from_base64url(parts[1]).value_or("")).value_or(Json()));
}

bool belongs_to_row(const Signal& payload, const Json& row) {
    const Json* tenant_id = row.find("tenantId");
    return payload.player_id == row["playerId"].text() && payload.sequence == row["sequence"].integer() &&
           (!payload.binding || tenant_id == nullptr || payload.binding->tenant_id == tenant_id->text());
}

// Keeps the row's dedupe key, so that its event does not count as new.
std::optional<Signal> filler_for(const Json& row) {
    if (!wire::is_ident(row["id"].text())) return std::nullopt;
    return Signal{{.id = std::string(row["id"].text()),
                   .name = std::string(wire::filler_signal),
                   .source = "bridge",
                   .received_at_ms = std::max<std::int64_t>(row["at"].integer().value_or(0), 0)}};
}

}  // namespace

ReferencePlayer read_reference_player(const Field& row) {
    const std::string& id = row["playerId"].string(1, 256);
    const auto issued_at_ms = row["issuedAt"].optional_integer(0);
    return {Player{.id = id,
                   .game_id = row["gameId"].string(1, 256),
                   .session_id = row["sessionId"].string_or(id),
                   .origin = row["origin"].optional_string(),
                   .created_at_ms = issued_at_ms.value_or(0),
                   .revoked = row["revoked"].boolean_or(false)},
            {.hash = from_hex(wire::read_sha256_hex(row["capabilityHash"])).value_or(""),
             .issued_at_ms = issued_at_ms,
             .expires_at_ms = row["capabilityExpiresAt"].integer(0)}};
}

Importer::Importer(Database& database, Commits commits) : database_(database), commits_(commits) {
    database_.begin();
}

Importer::~Importer() {
    if (!finished_) database_.rollback();
}

void Importer::begin_tenant(const std::string& tenant_id) {
    if (std::ranges::count(imported_.tenant_ids, tenant_id) > 0 || stored_players(tenant_id) > 0)
        throw Error("tenant " + in_quotes(tenant_id) + " is already in the store");
    imported_.tenant_ids.push_back(tenant_id_ = tenant_id);
}

void Importer::add_player(const ReferencePlayer& record) {
    auto [player, capability] = record;
    if (database_.find_player(tenant_id_, player.id))
        throw Error("player " + in_quotes(player.id) + " is there twice");
    player.tenant_id = tenant_id_;
    capability.player = database_.add_player(player);
    if (database_.find_capability(capability.hash)) {
        note("player " + in_quotes(player.id) + " of tenant " + in_quotes(tenant_id_) +
             " has another player's capability, and must pair again");
    } else {
        database_.put_capability(capability);
    }
    count_row();
}

void Importer::add_signal(const Field& row, bool quarantined) {
    const std::int64_t sequence = row["sequence"].integer(1);
    const auto player = database_.find_player(tenant_id_, row["playerId"].string());
    if (!player) {
        ++signals_without_player_;
        return;
    }
    if (sequence <= player->last_sequence) {
        row["sequence"].fail("player " + in_quotes(player->id) + " has " + std::to_string(sequence) +
                             " after " + std::to_string(player->last_sequence));
    }

    const std::string_view dedupe_key = row.json()["dedupeKey"].text();
    const bool has_key = !dedupe_key.empty() && utf16_length(dedupe_key) <= dedupe_key_length_max;
    auto payload = quarantined || !has_key ? std::nullopt : usable_payload(row.json());
    if (payload && belongs_to_row(*payload, row.json())) {
        ++imported_.signals;
    } else {
        ++unusable_signals_;
        payload = has_key ? filler_for(row.json()) : std::nullopt;
        if (!payload) {
            ++signals_left_out_;
            skip_to(*player, sequence);
            return;
        }
        ++imported_.fillers;
    }
    skip_to(*player, sequence - 1);
    payload->dedupe_key = dedupe_key;
    append(*player, {*payload, sequence});
}

bool Importer::acknowledge(const std::string& player_id, std::int64_t through) {
    auto player = database_.find_player(tenant_id_, player_id);
    if (!player) return false;
    // The game has seen these numbers, so they must never be given again.
    skip_to(*player, through);
    player = database_.find_player(tenant_id_, player_id);
    player->acknowledged = std::max(player->acknowledged, through);
    database_.update_player(*player);
    count_row();
    return true;
}

void Importer::revoke_token(const std::string& revocation_id) {
    database_.revoke_token(tenant_id_, to_lower(revocation_id));
    count_row();
}

void Importer::add_pairing(const Field& row) {
    PairingCode pairing{.tenant_id = tenant_id_,
                        .code = row["code"].string(1, 256),
                        .expires_at_ms = row["expiresAt"].integer(0),
                        .origin = row["origin"].optional_string(),
                        .claimed = row["claimed"].boolean_or(false)};
    if (database_.pairings().find(tenant_id_, pairing.code)) row["code"].fail("is there twice");
    if (const Field player_id = row["playerId"]) {
        const auto player = database_.find_player(tenant_id_, player_id.string());
        if (!player) return;
        pairing.confirmed = true;
        pairing.player = player->key;
        for (const Capability& capability : database_.capabilities_of(player->key))
            pairing.capability_hash = capability.hash;
    }
    database_.pairings().put(pairing);
    count_row();
}

void Importer::note_unserved(std::int64_t runs, std::int64_t daily_records) {
    if (runs + daily_records == 0) return;
    note("leaderboards and daily seeds are not served by this bridge: " + std::to_string(runs) +
         " run(s) and " + std::to_string(daily_records) +
         " daily record(s) stay in the original file, so keep it");
}

Imported Importer::finish(std::int64_t players, std::int64_t signal_rows) {
    read_back();
    for (const std::string& tenant_id : imported_.tenant_ids) imported_.players += stored_players(tenant_id);
    const std::int64_t signals = signals_read_back_ + signals_left_out_ + signals_without_player_;
    if (imported_.players != players || signals != signal_rows) {
        throw Error("holds " + std::to_string(players) + " player(s) and " + std::to_string(signal_rows) +
                    " signal(s), but the import counts " + std::to_string(imported_.players) + " and " +
                    std::to_string(signals));
    }
    database_.commit();
    finished_ = true;

    if (unusable_signals_ > 0)
        note(std::to_string(unusable_signals_) + " quarantined or unreadable signal(s) became fillers");
    if (signals_without_player_ > 0)
        note(std::to_string(signals_without_player_) + " signal(s) belong to no player, and were left out");
    return imported_;
}

void Importer::skip_to(const Player& player, std::int64_t sequence) {
    if (sequence <= player.last_sequence) return;
    database_.skip_to(player, sequence);
    imported_.fillers += sequence - player.last_sequence;
}

void Importer::append(const Player& player, const StoredSignal& signal) {
    database_.append_signal(player, signal);
    const std::int64_t before = signal.sequence - 1;
    if (unread_.empty() || unread_.back().player != player.key || unread_.back().through != before)
        unread_.push_back({player.key, before, before});
    ++unread_.back().through;
    count_row();
}

void Importer::count_row() {
    if (++rows_ % rows_per_batch != 0) return;
    read_back();
    if (commits_ == Commits::once) return;
    database_.commit();
    database_.begin();
}

// Counts by the path that delivery takes, checksums included.
void Importer::read_back() {
    for (const auto& [player, after, through] : unread_)
        signals_read_back_ += std::ssize(database_.read_signals(player, after, through));
    unread_.clear();
}

std::int64_t Importer::stored_players(const std::string& tenant_id) {
    std::int64_t count = 0;
    for (PlayerKey after = 0;;) {
        const auto keys = database_.player_keys(tenant_id, after, INT64_MAX, rows_per_batch);
        if (keys.empty()) return count;
        count += std::ssize(keys);
        after = keys.back();
    }
}

}  // namespace reality::bridge::reference
