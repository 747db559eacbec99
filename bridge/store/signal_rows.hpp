#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

// How a signal becomes a row, and back. `hash_key` is the store's own 16 bytes.
namespace reality::bridge {

/// The first columns of `signals`, `scheduled` and `broadcasts`.
SignalContent take_content(Rows& row);

/// Those columns, to which a table adds its own. It refers to the content.
class ContentRow {
public:
    explicit ContentRow(const SignalContent& content);
    ContentRow(const ContentRow&) = delete;
    ContentRow& operator=(const ContentRow&) = delete;

    std::vector<SqlValue> values;

protected:
    std::string values_json_;
};

/// The content of a row of `signals`.
class SignalRow : public ContentRow {
public:
    SignalRow(std::string_view hash_key, PlayerKey player, const StoredSignal& signal);

private:
    std::optional<std::string> evidence_;
};

struct CheckedSignal {
    StoredSignal signal;
    /// A database notices no damage inside a row, and a damaged row must never be signed again.
    bool matches_checksum = false;
};

CheckedSignal take_signal(Rows& row, std::string_view hash_key, PlayerKey player);

/// Stands for a dedupe key in an index. A match is confirmed on the full key.
std::int32_t dedupe_hash(std::string_view hash_key, std::string_view dedupe_key);

}  // namespace reality::bridge
