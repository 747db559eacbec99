#pragma once

#include "reality/bridge/store/records.hpp"

namespace reality {

/// Takes the columns from `id` to `evidence_hash`, which stored and scheduled signals share in both stores.
template <typename Row>
StoredSignal take_signal_content(Row& row) {
    return {.id = row.take_string(),
            .name = row.take_string(),
            .source = row.take_string(),
            .dedupe_key = row.take_string(),
            .received_at_ms = row.take_integer(),
            .occurred_at_ms = row.take_optional_integer(),
            .expires_at_ms = row.take_optional_integer(),
            .evidence_hash = row.take_optional_string()};
}

}  // namespace reality
