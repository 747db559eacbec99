#include "reality/bridge/store/signal_rows.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::bridge {
namespace {

std::string values_text(const SignalContent& content) {
    return content.values.empty() ? "" : compact_json(content.values);
}

// Damaged text gives none, and so fails the checksum.
JsonObject values_in(const std::string& text) {
    Json values = text.empty() ? Json() : try_parse_json(text, 2).value_or(Json());
    return values.is_object() ? std::move(values.as_object()) : JsonObject();
}

std::int64_t signal_checksum(std::string_view hash_key, PlayerKey player, const StoredSignal& signal,
                             std::string_view values_json) {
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
    bytes += values_json;
    return static_cast<std::int32_t>(short_hash(hash_key, bytes));
}

}  // namespace

SignalContent take_content(Rows& row) {
    return {.id = row.take_string(),
            .name = row.take_string(),
            .source = row.take_string(),
            .dedupe_key = row.take_string(),
            .received_at_ms = row.take_integer(),
            .occurred_at_ms = row.take_optional_integer(),
            .expires_at_ms = row.take_optional_integer(),
            .evidence_hash = row.take_optional_string(),
            .values = values_in(row.take_string())};
}

ContentRow::ContentRow(const SignalContent& content) : values_json_(values_text(content)) {
    values.reserve(16);
    values = {content.id,
              content.name,
              content.source,
              RawText{content.dedupe_key},
              content.received_at_ms,
              content.occurred_at_ms,
              content.expires_at_ms,
              content.evidence_hash,
              values_json_.empty() ? SqlValue(SqlType::raw_text) : RawText{values_json_}};
}

SignalRow::SignalRow(std::string_view hash_key, PlayerKey player, const StoredSignal& signal)
    : ContentRow(signal) {
    // `signals` holds the evidence as bytes, and the other tables as hex.
    constexpr std::size_t evidence_place = 7;
    if (signal.evidence_hash) evidence_ = from_hex(*signal.evidence_hash);
    values[evidence_place] = bytes_or_null(evidence_);
    values.insert(values.end(), {player, signal.sequence, signal.is_exempt, Bytes{signal.signature},
                                 signal.signed_as, signal_checksum(hash_key, player, signal, values_json_)});
}

CheckedSignal take_signal(Rows& row, std::string_view hash_key, PlayerKey player) {
    StoredSignal signal{take_content(row)};
    if (signal.evidence_hash) signal.evidence_hash = to_hex(*signal.evidence_hash);
    row.take_integer();  // The checksum covers the player.
    signal.sequence = row.take_integer();
    signal.is_exempt = row.take_flag();
    signal.signature = row.take_string();
    signal.signed_as = row.take_integer();
    const bool matches = row.take_integer() == signal_checksum(hash_key, player, signal, values_text(signal));
    return {std::move(signal), matches};
}

std::int32_t dedupe_hash(std::string_view hash_key, std::string_view dedupe_key) {
    return static_cast<std::int32_t>(short_hash(hash_key, dedupe_key));
}

}  // namespace reality::bridge
