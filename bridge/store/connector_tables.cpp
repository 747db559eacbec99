#include "reality/bridge/store/connector_tables.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {

SenderLink ConnectorTables::take_sender(Rows& row) {
    return {.hash = row.take_string(),
            .id = row.take_string(),
            .player = row.take_integer(),
            .connector = row.take_string(),
            .linked_at_ms = row.take_integer(),
            .expires_at_ms = row.take_optional_integer(),
            .sealed_address = row.take_optional_string()};
}

std::optional<SenderLink> ConnectorTables::find_sender(std::string_view hash) {
    if (fetched_ != nullptr && fetched_->senders.contains(hash)) return fetched_->senders.find(hash)->second;
    return sql_.query(table_named("senders").select(sql_.dialect(), "WHERE hash = $1"), Bytes{hash})
        .first(take_sender);
}

std::vector<SenderLink> ConnectorTables::senders_of(PlayerKey player) {
    const Table& senders = table_named("senders");
    const std::string position(senders.content[senders.place_of("position")].name_in(sql_.dialect()));
    return sql_.query(senders.select(sql_.dialect(), "WHERE player = $1 ORDER BY " + position), player)
        .all(take_sender);
}

void ConnectorTables::put_sender(const SenderLink& sender) {
    erase_sender(sender.hash);
    sql_.execute(table_named("senders").insert_new(), Bytes{sender.hash}, sender.id, sender.player,
                 sender.connector, sender.linked_at_ms, sender.expires_at_ms,
                 bytes_or_null(sender.sealed_address));
}

void ConnectorTables::forget_sender(std::string_view hash) {
    if (fetched_) fetched_->senders.erase(std::string(hash));
}

void ConnectorTables::erase_sender(std::string_view hash) {
    forget_sender(hash);
    sql_.execute("DELETE FROM senders WHERE hash = $1", Bytes{hash});
}

void ConnectorTables::set_address(std::string_view hash, std::string_view sealed_address) {
    forget_sender(hash);
    sql_.execute("UPDATE senders SET address = $2 WHERE hash = $1", Bytes{hash}, Bytes{sealed_address});
}

std::vector<std::string> ConnectorTables::connectors_with_addresses(std::string_view tenant_id) {
    Rows rows = sql_.query(R"sql(
        SELECT DISTINCT connector FROM senders
        WHERE address IS NOT NULL AND (SELECT tenant_id FROM players WHERE key = senders.player) = $1)sql",
                           tenant_id);
    return rows.strings();
}

void ConnectorTables::erase_addresses(std::string_view tenant_id, std::string_view connector,
                                      std::int64_t through_ms) {
    if (fetched_) fetched_->senders.clear();
    sql_.execute(R"sql(
        UPDATE senders SET address = NULL
        WHERE address IS NOT NULL AND connector = $2 AND coalesce(expires_at, $4) <= $3
          AND (SELECT tenant_id FROM players WHERE key = senders.player) = $1)sql",
                 tenant_id, connector, through_ms, safe_integer_max);
}

std::optional<std::string> ConnectorTables::find_mark(std::string_view hash) {
    if (fetched_ != nullptr && fetched_->marks.contains(hash)) return fetched_->marks.find(hash)->second;
    return sql_.text("SELECT value FROM marks WHERE hash = $1", Bytes{hash});
}

void ConnectorTables::add_mark(std::string_view tenant_id, std::string_view hash, std::string_view value,
                               std::int64_t now_ms) {
    static const Insertion insertion("marks", 4);
    if (fetched_ != nullptr && fetched_->marks.contains(hash)) fetched_->marks.find(hash)->second = value;
    sql_.insert(insertion, "", Bytes{hash}, Bytes{value}, now_ms, tenant_id);
}

void ConnectorTables::erase_mark(std::string_view hash) {
    if (fetched_) fetched_->marks.erase(std::string(hash));
    sql_.execute("DELETE FROM marks WHERE hash = $1", Bytes{hash});
}

std::optional<std::string> ConnectorTables::forget_marks(std::string_view tenant_id, std::int64_t before_ms,
                                                         std::string_view after_hash, std::int64_t limit) {
    auto last = sql_.text(R"sql(
        SELECT hash FROM (SELECT hash FROM marks WHERE hash > $1 ORDER BY hash LIMIT $2) page
        ORDER BY hash DESC LIMIT 1)sql",
                          Bytes{after_hash}, limit);
    if (last) {
        if (fetched_) fetched_->marks.clear();
        sql_.execute("DELETE FROM marks WHERE hash > $1 AND hash <= $2 AND tenant_id = $3 AND at < $4",
                     Bytes{after_hash}, Bytes{*last}, tenant_id, before_ms);
    }
    return last;
}

std::optional<std::string> ConnectorTables::find_checkpoint(std::string_view tenant_id,
                                                            std::string_view connector) {
    return sql_.text("SELECT json FROM checkpoints WHERE tenant_id = $1 AND connector = $2", tenant_id,
                     connector);
}

void ConnectorTables::put_checkpoint(std::string_view tenant_id, std::string_view connector,
                                     std::string_view json) {
    sql_.execute(R"sql(
        INSERT INTO checkpoints VALUES ($1, $2, $3)
        ON CONFLICT (tenant_id, connector) DO UPDATE SET json = $3)sql",
                 tenant_id, connector, RawText{json});
}

HashingKeys::HashingKeys(SqlConnection& sql) : own_(sql.text("SELECT sender_key FROM store").value_or("")) {
    if (own_.empty()) throw StorageError("the table \"store\" has lost its sender key");
    for (Rows rows = sql.query("SELECT tenant_id, sender_key FROM sender_keys"); rows.next();) {
        const std::string tenant_id = rows.take_string();
        merged_[tenant_id] = rows.take_string();
    }
}

const std::string& HashingKeys::of(std::string_view tenant_id) const {
    const auto merged = merged_.find(tenant_id);
    return merged == merged_.end() ? own_ : merged->second;
}

}  // namespace reality::bridge
