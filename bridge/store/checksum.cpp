#include "reality/bridge/store/checksum.hpp"

#include "reality/codec/crypto/crypto.hpp"

namespace reality {

std::int64_t signal_checksum(std::string_view key, PlayerKey player, const StoredSignal& signal) {
    std::string bytes;
    bytes.reserve(384);
    for (const std::int64_t number :
         {player, signal.sequence, signal.received_at_ms, signal.occurred_at_ms.value_or(-1),
          signal.expires_at_ms.value_or(-1), signal.signed_as}) {
        for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(number >> shift);
    }
    for (const std::string* text :
         {&signal.id, &signal.name, &signal.source, &signal.dedupe_key, &signal.signature})
        bytes.append(*text) += '\0';
    if (signal.evidence_hash) bytes += *signal.evidence_hash;
    return static_cast<std::int32_t>(short_hash(key, bytes));
}

std::int32_t dedupe_hash(std::string_view key, std::string_view dedupe_key) {
    return static_cast<std::int32_t>(short_hash(key, dedupe_key));
}

}  // namespace reality
