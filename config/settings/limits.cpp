#include "reality/config/settings/limits.hpp"

#include <array>

namespace reality::config {
namespace {

struct LimitDefinition {
    std::string_view name;
    std::int64_t Limits::*value;
    std::int64_t least;
    std::string_view meaning;
};

constexpr auto limit_definitions = std::to_array<LimitDefinition>({
    {"bodyBytes", &Limits::body_bytes, 1, "Size of a request body"},
    {"batchBytes", &Limits::batch_bytes, 1,
     "Size of the body of a batch, of a source's events or of reports"},
    {"hookBytes", &Limits::hook_bytes, 1, "Size of the body of a provider's webhook"},
    {"mailBytes", &Limits::mail_bytes, 1,
     "Size of a mail from Mailgun with the attachments that are skipped; follows a lowered `hookBytes`"},
    {"headerBytes", &Limits::header_bytes, 1024, "Size of a request's line and headers (first tenant's)"},
    {"requestMs", &Limits::request_ms, 1,
     "Time to send a whole request, and to take its answer (first tenant's)"},
    {"idleMs", &Limits::idle_ms, 1, "Time that a connection may rest between requests (first tenant's)"},
    {"anonymousPerMinute", &Limits::anonymous_per_minute, 0,
     "Requests from one address for the manifest, or for a code that is not theirs"},
    {"failuresPerMinute", &Limits::failures_per_minute, 1,
     "Bad credentials from one address, or wrong codes under one token"},
    {"perMinutePerConnector", &Limits::per_minute_per_connector, 0,
     "Signals accepted under one token and its attenuations"},
    {"pendingPerPlayer", &Limits::pending_per_player, 0,
     "Direct proposals that a player has not acknowledged"},
    {"eventsPerPlayer", &Limits::events_per_player, 0,
     "Unacknowledged events and broadcasts at which a player takes no more events"},
    {"scheduledSignals", &Limits::scheduled_signals, 0,
     "Delayed signals that wait from one connector or token, for one player or for everyone"},
    {"wrongCodesPerSender", &Limits::wrong_codes_per_sender, 1,
     "Wrong codes from one sender in 10 minutes, for each way of giving one"},
    {"repliesPerSender", &Limits::replies_per_sender, 0,
     "Replies by SMS or in chat to one sender in 10 minutes"},
    {"sentRepliesPerSender", &Limits::sent_replies_per_sender, 0,
     "Replies by mail, or through a program, to one sender in a day"},
    {"reportsPerMinute", &Limits::reports_per_minute, 0, "Reports of one name from one player"},
    {"sendersPerPlayer", &Limits::senders_per_player, 1,
     "Senders linked to one player; one more drops the oldest"},
    {"historyEvents", &Limits::history_events, 0, "Outcomes remembered for each connector and signal"},
    {"retentionDays", &Limits::retention_days, 0,
     "Age at which acknowledged signals are pruned; 0 keeps them for ever"},
    {"dedupeDays", &Limits::dedupe_days, 1, "Days for which a dedupe key outlives its pruned signal"},
    {"pairingMs", &Limits::pairing_ms, 0, "Life of a pairing code or link code"},
    {"pendingPairings", &Limits::pending_pairings, 0, "Pairing codes that wait to be confirmed"},
    {"pairingsPerAddress", &Limits::pairings_per_address, 0,
     "Pairing codes that one address leaves unclaimed in 10 minutes"},
    {"linkCodesPerPlayer", &Limits::link_codes_per_player, 0, "Unexpired link codes of one player"},
    {"loginsPerClient", &Limits::logins_per_client, 0,
     "Connections that one player, or one address that pairs, begins in 10 minutes"},
    {"connections", &Limits::connections, 0, "Accounts that are connected to one connector, or about to be"},
    {"devicesPerPlayer", &Limits::devices_per_player, 1,
     "Capabilities of one player; one more ends the least recently used"},
    {"capabilityMs", &Limits::capability_ms, 0, "Life of a link that is not used (two years)"},
    {"capabilityMaxMs", &Limits::capability_max_ms, 0, "Life of a link since pairing (no end)"},
    {"streamsPerPlayer", &Limits::streams_per_player, 0, "Open streams and waiting polls of one player"},
    {"streamsPerInstance", &Limits::streams_per_instance, 0, "Open streams and waiting polls of the tenant"},
    {"streamBufferBytes", &Limits::stream_buffer_bytes, 1, "Bytes held for a stream that is slow to read"},
    {"streamPage", &Limits::stream_page, 1,
     "Signals read from the store at a time while a stream catches up"},
    {"heartbeatMs", &Limits::heartbeat_ms, 10,
     "Time between comments on a stream; clients give up after 45 s of silence"},
    {"resignedCache", &Limits::resigned_cache, 0,
     "Signatures remembered for signals that are signed on delivery"},
});

}  // namespace

Limits read_limits(const Field& field) {
    Limits limits;
    std::vector<std::string_view> names;
    for (const LimitDefinition& limit : limit_definitions) {
        names.push_back(limit.name);
        if (const Field given = field[limit.name]) limits.*limit.value = given.integer(limit.least);
    }
    field.allow_only(names);
    // Whoever lowers hookBytes means every webhook.
    if (!field["mailBytes"] && limits.hook_bytes < Limits().hook_bytes) limits.mail_bytes = limits.hook_bytes;
    return limits;
}

std::string limits_reference() {
    const Limits defaults;
    std::string table = "| Limit | Default | Least | Bounds |\n|---|---|---|---|\n";
    for (const LimitDefinition& limit : limit_definitions) {
        table.append("| `").append(limit.name).append("` | ").append(std::to_string(defaults.*limit.value));
        table.append(" | ")
            .append(std::to_string(limit.least))
            .append(" | ")
            .append(limit.meaning)
            .append(" |\n");
    }
    return table;
}

}  // namespace reality::config
