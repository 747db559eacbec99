#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// What a sender paid for a signal whose end is not known yet.
struct StoredReceipt {
    PlayerKey player = 0;
    std::string signal_id;
    /// Sealed JSON.
    std::string content;
};

class ReceiptTable {
public:
    explicit ReceiptTable(SqlConnection& sql) : sql_(sql) {}

    void add(const StoredReceipt& receipt);
    bool has(PlayerKey player, std::string_view signal_id);
    /// Erases that of the signal, or with an empty id all of the player's, and returns their contents.
    std::vector<std::string> take(PlayerKey player, std::string_view signal_id);

private:
    SqlConnection& sql_;
};

}  // namespace reality::bridge
