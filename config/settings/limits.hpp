#pragma once

#include "reality/codec/json/field.hpp"

namespace reality::config {

/// The bounds of one tenant. limits.cpp gives each its name in `config.json` and its meaning.
struct Limits {
    std::int64_t body_bytes = 8192;
    std::int64_t batch_bytes = 1 << 20;
    std::int64_t hook_bytes = 1 << 20;
    std::int64_t mail_bytes = 64 << 20;
    std::int64_t header_bytes = 16384;
    std::int64_t request_ms = 10'000;
    std::int64_t idle_ms = 75'000;

    std::int64_t anonymous_per_minute = 60;
    std::int64_t failures_per_minute = 60;
    std::int64_t per_minute_per_connector = 120;
    std::int64_t pending_per_player = 1000;
    std::int64_t events_per_player = 1'000'000;
    std::int64_t scheduled_signals = 100'000;
    std::int64_t wrong_codes_per_sender = 5;
    std::int64_t replies_per_sender = 30;
    std::int64_t sent_replies_per_sender = 50;
    std::int64_t reports_per_minute = 600;
    std::int64_t senders_per_player = 64;
    std::int64_t history_events = 10'000;
    std::int64_t retention_days = 0;
    std::int64_t dedupe_days = 365;

    std::int64_t pairing_ms = 600'000;
    std::int64_t pending_pairings = 50'000;
    std::int64_t pairings_per_address = 1000;
    std::int64_t link_codes_per_player = 5;
    std::int64_t logins_per_client = 30;
    std::int64_t connections = 10'000;
    std::int64_t devices_per_player = 16;
    std::int64_t capability_ms = 63'158'400'000;
    std::int64_t capability_max_ms = safe_integer_max;

    std::int64_t streams_per_player = 32;
    std::int64_t streams_per_instance = 10'000;
    std::int64_t stream_buffer_bytes = 65536;
    std::int64_t stream_page = 100;
    std::int64_t heartbeat_ms = 15'000;
    std::int64_t resigned_cache = 10'000;
};

/// An absent field gives the defaults. An unknown name is refused.
Limits read_limits(const Field& field);

/// The limits as a Markdown table.
std::string limits_reference();

}  // namespace reality::config
