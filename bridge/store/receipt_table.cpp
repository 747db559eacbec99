#include "reality/bridge/store/receipt_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {

void ReceiptTable::add(const StoredReceipt& receipt) {
    sql_.execute(table_named("receipts").insert_new(), receipt.player, receipt.signal_id,
                 Bytes{receipt.content});
}

bool ReceiptTable::has(PlayerKey player, std::string_view signal_id) {
    return sql_.integer("SELECT 1 FROM receipts WHERE player = $1 AND signal_id = $2", player, signal_id) !=
           0;
}

std::vector<std::string> ReceiptTable::take(PlayerKey player, std::string_view signal_id) {
    const std::string rows = std::string("FROM receipts WHERE player = $1 AND signal_id ") +
                             (signal_id.empty() ? ">" : "=") + " $2";
    std::vector<std::string> contents = sql_.query("SELECT content " + rows, player, signal_id).strings();
    if (!contents.empty()) sql_.execute("DELETE " + rows, player, signal_id);
    return contents;
}

}  // namespace reality::bridge
