#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/events.hpp"
#include "reality/bridge/tenants/rejections.hpp"
#include "reality/codec/json/write.hpp"

// The routes by which sources hand over their events.
namespace reality::bridge {
namespace {

constexpr std::size_t checkpoint_bytes_max = 65536;

struct HandedEvent {
    std::optional<Arrival> arrival;
    std::string why_unreadable;
    Ruling result;
};

struct HandOver {
    std::vector<HandedEvent> events;
    std::optional<std::string> checkpoint;
    /// Why the source made no event of other input.
    std::vector<std::string> rejected;
};

HandOver read_hand_over(const Field& body, const Call& call) {
    body.allow_only({"events", "checkpoint", "rejected"});
    HandOver handed{.rejected = body["rejected"].strings()};
    if (body["checkpoint"]) handed.checkpoint = exact_json(body["checkpoint"].json());
    if (handed.checkpoint && handed.checkpoint->size() > checkpoint_bytes_max)
        body["checkpoint"].fail("is larger than " + std::to_string(checkpoint_bytes_max) + " bytes");
    for (const char* list : {"events", "rejected"}) {
        if (body[list].items().size() > events_per_request_max)
            body[list].fail("holds more than " + std::to_string(events_per_request_max) + " events");
    }
    for (const Field& event : body["events"].items()) {
        HandedEvent& next = handed.events.emplace_back();
        try {
            next.arrival.emplace(*call.source.connector, read_event(Field(event.json())),
                                 call.source.may_link);
        } catch (const Error& error) {
            next.why_unreadable = error.what();
        }
    }
    return handed;
}

Json result_json(const HandedEvent& event) {
    const Ruling& result = event.result;
    JsonObject json{
        {"outcome", outcome_code(result.outcome)},
        {"message", event.arrival ? Answer{result.outcome, result.reply}.message() : event.why_unreadable}};
    if (result.reply) json.set("replied", true);
    json.set_present("signal", result.signal);
    json.set_present("playerId", result.player_id);
    if (result.sequence > 0) json.set("sequence", result.sequence);
    return json;
}

/// False at a full backlog. What was taken before it stays, and is a duplicate when the source sends it all
/// again.
struct TakeHandOver {
    HandOver& handed;
    const connectors::Connector& connector;

    bool operator()(const Ledger& ledger) const {
        for (HandedEvent& event : handed.events) {
            event.result = event.arrival ? take_event(ledger, *event.arrival)
                                         : take_unreadable_event(ledger, connector, event.why_unreadable);
            // One account's full backlog must not hold up the others'.
            if (event.result.outcome == EventOutcome::backlog_full && !event.arrival->is_on_account())
                return false;
        }
        if (handed.checkpoint)
            ledger.tables.connectors().put_checkpoint(ledger.tenant_id(), connector.name, *handed.checkpoint);
        return true;
    }

    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const {
        if (handed.checkpoint) footprint.lock(tenant_id, "checkpoint " + connector.name);
        return std::ranges::all_of(handed.events, [&](const HandedEvent& event) {
            return !event.arrival || add_event(footprint, tenant_id, *event.arrival);
        });
    }

    void look_ahead(const Ledger& ledger, Lookups& lookups) const {
        for (const HandedEvent& event : handed.events) {
            if (event.arrival) add_lookups_of_event(ledger, *event.arrival, lookups);
        }
    }
};

Task<Response> post_events(const Call& call) {
    constexpr std::int64_t cost_against_proposals = 16;
    const Lane::Pass pass = co_await call.enter_batch_lane(cost_against_proposals);
    const Json body = call.body(event_depth_max + 2);
    HandOver handed = reading_body([&] { return read_hand_over(Field(body), call); });
    for (std::string& reason : handed.rejected)
        record_rejection(call.runtime, call.tenant, call.source.connector->name, std::move(reason));

    const TakeHandOver rule{handed, *call.source.connector};
    const bool is_whole = co_await call.write(rule);
    if (!is_whole) throw Refusal(problems::backlog_full);

    JsonArray results;
    for (const HandedEvent& event : handed.events) results.push_back(result_json(event));
    co_return list_response("results", std::move(results));
}

Task<Response> post_sender_lookup(const Call& call) {
    const Json body = call.body();
    const std::string sender =
        reading_body([&] { return Field(body)["sender"].string(1, event_sender_length_max); });
    const auto player = co_await call.read(
        [&](const Ledger& ledger) { return player_of_sender(ledger, *call.source.connector, sender); });
    JsonObject answer;
    answer.set("playerId", player ? Json(player->id) : Json());
    co_return json_response(200, std::move(answer));
}

Task<Response> get_checkpoint(const Call& call) {
    const auto checkpoint = co_await call.read([&](const Ledger& ledger) {
        return ledger.tables.connectors().find_checkpoint(ledger.tenant_id(), call.source.connector->name);
    });
    Response response{.status = 200,
                      .content_type = "application/json",
                      .body = R"({"checkpoint":)" + checkpoint.value_or("null") + "}"};
    co_return response;
}

}  // namespace

Routes source_routes() {
    return {{"POST", "/v1/connectors/{name}/events", Caller::source, post_events, Route::First::body_size,
             &config::Limits::batch_bytes},
            {"POST", "/v1/connectors/{name}/sender", Caller::source, post_sender_lookup},
            {"GET", "/v1/connectors/{name}/checkpoint", Caller::source, get_checkpoint}};
}

}  // namespace reality::bridge
