#include <algorithm>
#include <charconv>
#include <cmath>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/delivery/subscriptions.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality {
namespace {

constexpr std::int64_t poll_page_max = 1000;
constexpr double poll_wait_max_s = 55;

// What is no number, or is negative, counts as 0: a client with a garbled cursor starts again.
double lenient_number(std::string_view text, double most) {
    text = trim(text);
    double value = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end || std::isnan(value)) return 0;
    return std::clamp(value, 0.0, most);
}

std::int64_t lenient_integer(std::string_view text, std::int64_t most = safe_integer_max) {
    return static_cast<std::int64_t>(lenient_number(text, static_cast<double>(most)));
}

Response page_response(Page page) {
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
    return json_response(200, std::move(body));
}

}  // namespace

Task<Response> get_signals(const Call& call) {
    const std::int64_t after = lenient_integer(call.request.parameter("after"));
    const auto wait_ms =
        static_cast<std::int64_t>(1000 * lenient_number(call.request.parameter("wait"), poll_wait_max_s));
    std::int64_t limit = lenient_integer(call.request.parameter("limit"), poll_page_max);
    if (limit == 0) limit = poll_page_max;

    Page page = co_await call.runtime.fetch_page(call.site.tenant, call.capability_hash(), after, limit);
    if (page.signals.empty() && wait_ms > 0) {
        call.runtime.hub.admit(call.site.tenant, page.link.player.key);
        LongPoll poll(call.runtime, call.site.tenant, page.link, call.request, wait_ms);
        co_await poll.finished();
        page = co_await call.runtime.fetch_page(call.site.tenant, call.capability_hash(), after, limit);
    }
    co_return page_response(std::move(page));
}

Task<Response> get_events(const Call& call) {
    const std::int64_t after = std::max(lenient_integer(call.request.parameter("after")),
                                        lenient_integer(call.request.header("last-event-id")));
    const Page page = co_await call.runtime.fetch_page(call.site.tenant, call.capability_hash(), after, 0);
    call.runtime.hub.admit(call.site.tenant, page.link.player.key);

    Response response{
        .status = 200, .content_type = "text/event-stream", .cache_control = "no-store, no-transform"};
    response.headers.push_back({"X-Accel-Buffering", "no"});
    response.stream = [&runtime = call.runtime, &tenant = call.site.tenant, link = page.link,
                       after](std::unique_ptr<Outlet> outlet) {
        open_stream(runtime, tenant, link, after, std::move(outlet));
    };
    co_return response;
}

Task<Response> post_acknowledgement(const Call& call) {
    const auto through = call.body()["through"].integer();
    const std::string hash = call.capability_hash();
    co_await call.write([&](const Ledger& ledger) { acknowledge(ledger, find_link(ledger, hash), through); });
    co_return Response();
}

Task<Response> post_unlink(const Call& call) {
    const Link ended = co_await call.write([&](const Ledger& ledger) {
        Link link = find_link(ledger, call.capability_hash());
        unlink(ledger, link);
        return link;
    });
    call.runtime.hub.end(ended.player.key, ended.capability.hash);
    call.runtime.log.info("player.unlinked", {{"playerId", ended.player.id}});
    co_return Response();
}

}  // namespace reality
