#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/status.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/delivery/subscriptions.hpp"
#include "reality/bridge/ledger/footprints.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/bridge/ledger/reports.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t poll_page_max = 1000;
constexpr double poll_wait_max_s = 55;

bool asks_for_clock(const Call& call) {
    return call.number("clock") > 0;
}

SignalForm form_asked(const Call& call) {
    return call.number("values") > 0 ? SignalForm::with_values : SignalForm::plain;
}

Task<Page> fetch_page(const Call& call, std::int64_t after, std::int64_t limit) {
    return call.runtime.fetch_page(call.tenant, call.capability_hash, after, limit, form_asked(call));
}

// For a game that is about to listen. Every instance counts it as connected before it has an answer.
Task<Page> fetch_first_page(const Call& call, std::int64_t after, std::int64_t limit) {
    Page page = co_await fetch_page(call, after, limit);
    if (!call.tenant.presence.must_announce(page.link.player.key)) co_return page;
    co_await call.tenant.presence.announce(page.link.player.key);
    co_return co_await fetch_page(call, after, limit);
}

Response page_response(const Call& call, Page page) {
    const std::int64_t last = page.link.player.last_sequence;
    JsonArray signals;
    JsonArray sequences;
    for (SignedSignal& signal : page.signals) {
        signals.emplace_back(std::move(signal.jws));
        sequences.emplace_back(signal.sequence);
    }
    JsonObject body;
    body.set("signals", std::move(signals));
    body.set("sequences", std::move(sequences));
    body.set("last", last);
    if (!page.signals.empty() && page.signals.back().sequence < last) body.set("more", true);
    if (asks_for_clock(call)) body.set("now", call.now_ms());
    return json_response(200, std::move(body));
}

Task<Response> get_signals(const Call& call) {
    const std::int64_t after = call.number("after");
    const auto wait_ms =
        static_cast<std::int64_t>(1000 * lenient_number(call.request.parameter("wait"), poll_wait_max_s));
    std::int64_t limit = call.number("limit", poll_page_max);
    if (limit == 0) limit = poll_page_max;

    Task<Page> fetching = wait_ms > 0 ? fetch_first_page(call, after, limit) : fetch_page(call, after, limit);
    Page page = co_await std::move(fetching);
    const PlayerKey player = page.link.player.key;
    if (wait_ms > 0 && !page.signals.empty()) call.tenant.listeners.linger(player, call.now_ms());
    const std::int64_t deadline_ms = call.now_ms() + wait_ms;
    for (std::int64_t left_ms = wait_ms; page.signals.empty() && left_ms > 0;) {
        call.runtime.hub.admit(call.tenant, player);
        LongPoll poll(call.runtime, call.tenant, page.link, call.request, left_ms);
        co_await poll.finished();
        page = co_await fetch_page(call, after, limit);
        if (!poll.was_abandoned()) call.tenant.listeners.linger(player, call.now_ms());
        left_ms = poll.was_resynced() ? std::min(left_ms, deadline_ms - call.now_ms()) : 0;
    }
    if (!page.signals.empty()) call.runtime.hub.note_sent(player, page.signals.back().sequence);
    call.metrics().count_delivered(call.now_ms(), std::ssize(page.signals));
    co_return page_response(call, std::move(page));
}

Task<Response> get_events(const Call& call) {
    const double last_event_id = lenient_number(call.request.header("last-event-id"), safe_integer_max);
    const std::int64_t after = std::max(call.number("after"), static_cast<std::int64_t>(last_event_id));
    const Page page = co_await fetch_first_page(call, after, 0);
    call.runtime.hub.admit(call.tenant, page.link.player.key);

    Response response{
        .status = 200, .content_type = "text/event-stream", .cache_control = "no-store, no-transform"};
    response.headers.push_back({"X-Accel-Buffering", "no"});
    response.stream = [&runtime = call.runtime, &tenant = call.tenant, link = page.link, after,
                       form = form_asked(call),
                       tells_time = asks_for_clock(call)](std::unique_ptr<net::Outlet> outlet) {
        open_stream(runtime, tenant, link, after, form, tells_time, std::move(outlet));
    };
    co_return response;
}

Task<Response> post_acknowledgement(const Call& call) {
    const Json body = call.body();
    std::set<std::int64_t> declined;
    if (!body["declined"].is_null()) {
        reading_body([&] {
            for (const Field& sequence : Field(body)["declined"].items())
                declined.insert(sequence.integer(1));
        });
    }
    const Acknowledge rule{call.capability_hash, body["through"].integer(), declined};
    co_await call.write(rule);
    co_return Response();
}

Task<Response> post_reports(const Call& call) {
    const Lane::Pass pass = co_await call.enter_batch_lane();
    const Json body = call.body();
    std::vector<Report> reports;
    reading_body([&] {
        const Field list = Field(body)["reports"];
        if (list.required().items().size() > wire::reports_per_request_max)
            list.fail("holds more than " + std::to_string(wire::reports_per_request_max) + " reports");
        for (const Json& item : list.json().as_array())
            reports.push_back(read_report(item, call.settings().manifest));
    });
    co_await call.write(touching_link(call.capability_hash, [&](const Ledger& ledger) {
        take_reports(ledger, find_link(ledger, call.capability_hash).player, reports);
    }));

    JsonArray results;
    for (const Report& report : reports) {
        JsonObject result = report.refusal ? net::refusal_json(*report.refusal) : JsonObject();
        const int taken = report.is_repeat ? 200 : 202;
        result.set("status", report.refusal ? report.refusal->problem.status : taken);
        if (report.refusal) ++call.metrics().refusals[report.refusal->problem.code];
        results.emplace_back(std::move(result));
    }
    co_return list_response("results", std::move(results));
}

Task<Response> post_unlink(const Call& call) {
    co_await call.write(
        [&](const Ledger& ledger) { unlink(ledger, find_link(ledger, call.capability_hash)); });
    co_return Response();
}

Task<Response> get_senders(const Call& call) {
    const auto senders = co_await call.read([&](const Ledger& ledger) {
        return live_senders(ledger, find_link(ledger, call.capability_hash).player.key);
    });
    co_return list_response("senders", senders_json(senders));
}

Task<Response> delete_sender(const Call& call) {
    co_await call.write([&](const Ledger& ledger) {
        const auto senders =
            ledger.tables.connectors().senders_of(find_link(ledger, call.capability_hash).player.key);
        const auto sender = std::ranges::find(senders, call.argument, &SenderLink::id);
        if (sender == senders.end()) throw Refusal(problems::unknown_sender);
        drop_sender(ledger, *sender);
    });
    co_return Response();
}

}  // namespace

Routes player_routes() {
    return {{"POST", "/v1/ack", Caller::player, post_acknowledgement},
            {"POST", "/v1/reports", Caller::player, post_reports, Route::First::nothing,
             &config::Limits::batch_bytes},
            {"GET", "/v1/signals", Caller::player, get_signals},
            {"GET", "/v1/events", Caller::player, get_events},
            {"POST", "/v1/unlink", Caller::player, post_unlink},
            {"GET", "/v1/senders", Caller::player, get_senders},
            {"DELETE", "/v1/senders/{name}", Caller::player, delete_sender}};
}

}  // namespace reality::bridge
