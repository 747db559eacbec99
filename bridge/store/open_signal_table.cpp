#include "reality/bridge/store/open_signal_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {
namespace {

OpenSignal take_open_signal(Rows& row) {
    return {.player = row.take_integer(),
            .sequence = row.take_integer(),
            .id = row.take_string(),
            .name = row.take_string(),
            .values_json = row.take_string(),
            .expires_at_ms = row.take_optional_integer(),
            .is_restored = row.take_flag()};
}

}  // namespace

void OpenSignalTable::add(const OpenSignal& signal) {
    static const std::string insert = table_named("open_signals").insert_new();
    sql_.execute(insert, signal.player, signal.sequence, signal.id, signal.name, RawText{signal.values_json},
                 signal.expires_at_ms, signal.is_restored, tenant_id_);
}

std::vector<OpenSignal> OpenSignalTable::take_through(PlayerKey player, std::int64_t sequence) {
    const std::string theirs = "WHERE player = $1 AND sequence <= $2";
    auto taken = sql_.query(table_named("open_signals").select(sql_.dialect(), theirs + " ORDER BY sequence"),
                            player, sequence)
                     .all(take_open_signal);
    if (!taken.empty()) sql_.execute("DELETE FROM open_signals " + theirs, player, sequence);
    return taken;
}

std::vector<OpenSignal> OpenSignalTable::next_to_expire(std::int64_t limit) {
    const std::string select = table_named("open_signals").select(sql_.dialect(), R"sql(
        WHERE tenant_id = $1 AND expires_at IS NOT NULL ORDER BY expires_at, player, sequence LIMIT $2)sql");
    return sql_.query(select, tenant_id_, limit).all(take_open_signal);
}

void OpenSignalTable::erase(const OpenSignal& signal) {
    sql_.execute("DELETE FROM open_signals WHERE player = $1 AND sequence = $2", signal.player,
                 signal.sequence);
}

void OpenSignalTable::renumber(PlayerKey player, std::int64_t from, std::int64_t to) {
    sql_.execute("UPDATE open_signals SET sequence = $3 WHERE player = $1 AND sequence = $2", player, from,
                 to);
}

std::vector<std::string> OpenSignalTable::names() {
    return sql_.query("SELECT DISTINCT name FROM open_signals WHERE tenant_id = $1", tenant_id_).strings();
}

void OpenSignalTable::erase_named(std::string_view name) {
    sql_.execute(R"sql(
        DELETE FROM open_signals WHERE tenant_id = $1 AND name = $2 AND NOT EXISTS (
            SELECT 1 FROM receipts WHERE receipts.player = open_signals.player AND signal_id = open_signals.id))sql",
                 tenant_id_, name);
}

std::int64_t OpenSignalTable::mark_restored() {
    sql_.execute("UPDATE open_signals SET is_restored = $2 WHERE tenant_id = $1", tenant_id_, true);
    return sql_.integer("SELECT count(*) FROM open_signals WHERE tenant_id = $1", tenant_id_);
}

}  // namespace reality::bridge
