#include "reality/bridge/store/postgres/fetcher.hpp"

#include <algorithm>

#include "reality/bridge/store/catalogue.hpp"
#include "reality/bridge/store/postgres/schema.hpp"

namespace reality::bridge::postgres {
namespace {

template <typename Items, typename Value>
Array array_of(SqlType type, const Items& items, Value value_of) {
    Array array(type);
    for (const auto& item : items) array.add(value_of(item));
    return array;
}

template <typename Hashes>
Array array_of_hashes(const Hashes& hashes) {
    return array_of(SqlType::bytes, hashes, [](std::string_view hash) { return Bytes{hash}; });
}

/// Asks for the rows with these values in a column, as `scoped_id` and the key of their player.
void ask_for_keys(Connection& sql, const std::string& table, const std::string& column,
                  const std::set<Footprint::Scoped>& wanted) {
    if (wanted.empty()) return;
    const Array tenants =
        array_of(SqlType::text, wanted, [](const Footprint::Scoped& each) { return each.first; });
    const Array values = array_of(
        SqlType::text, wanted, [](const Footprint::Scoped& each) { return std::string_view(each.second); });
    sql.ask("SELECT w.tenant || '/' || w.value, (SELECT " +
                std::string(table == "players" ? "key" : "player") + " FROM " + table +
                " WHERE tenant_id = w.tenant AND " + column +
                " = w.value) FROM unnest($1, $2) w(tenant, value)",
            tenants, values);
}

}  // namespace

void Fetcher::fetch(const Footprint& footprint) {
    if (footprint.is_complete && session_.is_writing()) take_locks(footprint.locks);
    fetch_rows(footprint, find_players(footprint));
}

void Fetcher::take_locks(const std::set<std::string>& names) {
    if (names.empty()) return;
    std::set<std::int64_t> numbers;
    for (const std::string& name : names)
        numbers.insert(locks::first_named +
                       static_cast<std::int64_t>(short_hash(session_.hash_key(), name) % locks::named_count));
    session_.connection().execute("SELECT pg_advisory_xact_lock($1::int, number::int) FROM unnest($2) number",
                                  locks::lock_space, array_of(SqlType::number, numbers, std::identity()));
}

std::vector<PlayerKey> Fetcher::find_players(const Footprint& footprint) {
    Connection& sql = session_.connection();
    Cache& cache = session_.cache;
    std::vector<PlayerKey> players = footprint.player_keys;
    std::set<Footprint::Scoped> unknown_ids;
    const auto look_up_id = [&](std::string_view tenant_id, std::string_view id) {
        std::string scoped = scoped_id(tenant_id, id);
        const PlayerKey* key = session_.player_keys.find(scoped);
        key ? players.push_back(*key) : void(unknown_ids.emplace(tenant_id, id));
        // Whoever is not among the rows does not exist.
        cache.player_keys.emplace(std::move(scoped), 0);
    };
    for (const Footprint::Proposal& proposal : footprint.proposals)
        look_up_id(proposal.tenant_id, proposal.player_id);
    for (const auto& [tenant_id, id] : footprint.player_ids) look_up_id(tenant_id, id);
    std::vector<std::string> senders;
    Array accounts(SqlType::bytes);
    for (const Footprint::Sender& sender : footprint.senders) {
        senders.push_back(
            tables_.private_hash(sender.tenant_id, {sender_hash_label, sender.connector, sender.sender}));
        if (sender.may_be_account) accounts.add(Bytes{senders.back()});
        cache.connector_rows.senders[senders.back()];
    }
    const bool has_accounts = std::ranges::any_of(footprint.senders, &Footprint::Sender::may_be_account);

    ask_for_keys(sql, "players", "id", unknown_ids);
    ask_for_keys(sql, "players", "name", footprint.player_names);
    ask_for_keys(sql, "pairings", "code", footprint.codes);
    if (!senders.empty())
        sql.ask(table_named("senders").select(Dialect::postgres, "WHERE hash = ANY ($1)"),
                array_of_hashes(senders));
    if (has_accounts)
        sql.ask("SELECT player FROM connections WHERE tenant_id = ANY ($1) AND account = ANY ($2)",
                array_of(SqlType::text, footprint.tenant_ids, std::identity()), accounts);

    const auto take_keys = [&](const std::set<Footprint::Scoped>& asked, const auto& note) {
        if (asked.empty()) return;
        for (Rows rows = sql.answer(); rows.next();) {
            const std::string scoped = rows.take_string();
            note(scoped, players.emplace_back(rows.take_integer()));
        }
    };
    take_keys(unknown_ids, [&](const std::string& id, PlayerKey key) {
        if (key != 0) session_.player_keys.put(id, key);
    });
    take_keys(footprint.player_names,
              [&](const std::string& name, PlayerKey key) { cache.named_keys[name] = key; });
    take_keys(footprint.codes, [](const std::string&, PlayerKey) {});
    for (const SenderLink& sender :
         senders.empty() ? std::vector<SenderLink>() : sql.answer().all(ConnectorTables::take_sender)) {
        players.push_back(sender.player);
        cache.connector_rows.senders[sender.hash] = sender;
    }
    if (has_accounts) std::ranges::copy(sql.answer().integers(), std::back_inserter(players));
    return players;
}

void Fetcher::fetch_rows(const Footprint& footprint, const std::vector<PlayerKey>& players) {
    const bool has_links = !footprint.capability_hashes.empty();
    if (players.empty() && !has_links) return;
    Connection& sql = session_.connection();
    Cache& cache = session_.cache;
    DedupeKeys dedupe_keys;
    for (const Footprint::Proposal& proposal : footprint.proposals) {
        if (const PlayerKey* key =
                session_.player_keys.find(scoped_id(proposal.tenant_id, proposal.player_id)))
            dedupe_keys.emplace_back(*key, proposal.dedupe_key);
    }

    const std::string locking = session_.is_writing() ? " ORDER BY key FOR NO KEY UPDATE" : "";
    if (has_links) {
        const Array hashes = array_of_hashes(footprint.capability_hashes);
        sql.ask(tables_.select_players(
                    "WHERE key = ANY ($1 || ARRAY(SELECT player FROM capabilities WHERE hash = ANY ($2)))" +
                    locking),
                Array::of_numbers(players), hashes);
        sql.ask(tables_.select_capabilities("WHERE hash = ANY ($1)"), hashes);
    } else {
        sql.ask(tables_.select_players("WHERE key = ANY ($1)" + locking), Array::of_numbers(players));
    }
    if (!footprint.revocation_ids.empty())
        sql.ask("SELECT tenant_id || '/' || revocation_id FROM revoked_tokens WHERE revocation_id = ANY ($1)",
                array_of(SqlType::text, footprint.revocation_ids,
                         [](const auto& token) { return token.second; }));
    for (const std::string_view tenant_id : footprint.tenant_ids)
        sql.ask(BroadcastTable::select_last, tenant_id);
    signals_.ask_for_keys(dedupe_keys);

    for (Rows rows = sql.answer(); rows.next();) cache.remember(Tables::take_player(rows));
    for (const std::string_view hash : footprint.capability_hashes)
        cache.capabilities.emplace(hash, std::nullopt);
    for (const Capability& capability :
         has_links ? sql.answer().all(Tables::take_capability) : std::vector<Capability>())
        cache.capabilities[capability.hash] = capability;
    for (const auto& [tenant_id, id] : footprint.revocation_ids)
        cache.revocations[scoped_id(tenant_id, id)] = false;
    if (!footprint.revocation_ids.empty()) {
        for (const std::string& revoked : sql.answer().strings()) cache.revocations[revoked] = true;
    }
    for (const std::string_view tenant_id : footprint.tenant_ids)
        cache.last_broadcasts.emplace(tenant_id, sql.answer().integers().at(0));
    signals_.take_keys(dedupe_keys);
}

void Fetcher::fetch(const Lookups& lookups) {
    Connection& sql = session_.connection();
    Cache& cache = session_.cache;
    std::map<std::string_view, std::vector<std::string_view>> scopes;
    for (const auto& [tenant_id, scope] : lookups.states) scopes[tenant_id].push_back(scope);
    const DedupeKeys dedupe_keys(lookups.dedupe_keys.begin(), lookups.dedupe_keys.end());

    if (!lookups.marks.empty())
        sql.ask("SELECT hash, value FROM marks WHERE hash = ANY ($1)", array_of_hashes(lookups.marks));
    for (const auto& [tenant_id, hashes] : scopes) {
        // Each is found by the whole key, which no plan can mistake for a range.
        sql.ask("SELECT found.* FROM unnest($2) wanted, LATERAL (" +
                    table_named("rule_states")
                        .select(Dialect::postgres, "WHERE tenant_id = $1 AND scope = wanted OFFSET 0) found"),
                tenant_id, array_of_hashes(hashes));
    }
    signals_.ask_for_keys(dedupe_keys);

    for (const std::string& hash : lookups.marks) cache.connector_rows.marks[hash];
    if (!lookups.marks.empty()) {
        for (Rows rows = sql.answer(); rows.next();) {
            const std::string hash = rows.take_string();
            cache.connector_rows.marks[hash] = rows.take_string();
        }
    }
    for (const auto& [tenant_id, hashes] : scopes) {
        for (const std::string_view scope : hashes) cache.states.emplace(scope, std::nullopt);
        for (const StoredState& state : sql.answer().all(RuleStateTable::take_state))
            cache.states[state.scope] = state;
    }
    signals_.take_keys(dedupe_keys);
}

}  // namespace reality::bridge::postgres
