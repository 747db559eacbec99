#include "reality/tools/bench/audience.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/tools/bench/host.hpp"
#include "reality/tools/bench/http.hpp"
#include "reality/tools/bench/report.hpp"

namespace reality::bench {
namespace {

std::vector<double> delays_between(std::vector<SignalMoment> sendings, std::vector<SignalMoment> arrivals) {
    const auto identity = [](const SignalMoment& moment) {
        return std::pair(moment.player, moment.sequence);
    };
    std::ranges::sort(sendings, {}, identity);
    std::ranges::sort(arrivals, {}, identity);
    if (!std::ranges::equal(sendings, arrivals, {}, identity, identity))
        throw Error("the streams carried other signals than were accepted");
    std::vector<double> delays_ms(sendings.size());
    for (std::size_t i = 0; i < sendings.size(); ++i)
        delays_ms[i] = static_cast<double>(arrivals[i].at_us - sendings[i].at_us) / 1e3;
    return delays_ms;
}

}  // namespace

Audience::Audience(const Server& bridge, std::span<const Player> players, std::size_t ack_clients)
    : bridge_(bridge), ack_clients_(ack_clients) {
    for (const Player& player : players) {
        listeners_.push_back({open_stream(bridge, player), player.capability, player.highest});
        poller_.watch(listeners_.back().stream, listeners_.size() - 1);
    }
}

std::vector<double> Audience::follow(const std::function<std::vector<SignalMoment>()>& send) {
    // These last for one call, since the bridge closes a connection that is left idle.
    while (acknowledgers_.size() < ack_clients_) {
        free_acknowledgers_.push_back(acknowledgers_.size());
        acknowledgers_.push_back({Connection(bridge_.port)});
        poller_.watch(acknowledgers_.back().connection, listeners_.size() + free_acknowledgers_.back());
    }
    acks_sent_ = acks_answered_ = 0;

    auto sending = std::async(std::launch::async, send);
    std::vector<SignalMoment> sendings;
    finished_at_us_ = steady_clock_us();
    while (sending.valid() || finished() < sendings.size()) {
        const std::size_t finished_before = finished();
        for (const std::size_t number : poller_.wait(10)) {
            if (number < listeners_.size()) {
                read_stream(number);
            } else {
                read_reply(number - listeners_.size());
            }
        }
        send_acknowledgements();
        if (sending.valid() && sending.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
            sendings = sending.get();
        if (finished() > finished_before) finished_at_us_ = steady_clock_us();
        if (steady_clock_us() - finished_at_us_ > std::int64_t{patience_ms} * 1'000)
            throw Error("accepted signals have stopped arriving");
    }
    acknowledgers_.clear();
    free_acknowledgers_.clear();
    return delays_between(std::move(sendings), std::exchange(arrivals_, {}));
}

Measurement Audience::measure(SignalWorkload& signals, const Load& load) {
    const std::int64_t server_before_us = processor_time_us(bridge_.pid);
    const std::int64_t generator_before_us = processor_time_us(0);
    const std::int64_t start_us = steady_clock_us();
    const std::vector<double> delays_ms = follow([&] { return signals.send_timed(bridge_, load); });
    return {.requests = delays_ms.size(),
            .started_at_us = start_us,
            .seconds = static_cast<double>(finished_at_us_ - start_us) / 1e6,
            .latency_median_ms = median(delays_ms),
            .latency_p99_ms = percentile(delays_ms, 99),
            .server_processor_us = static_cast<double>(processor_time_us(bridge_.pid) - server_before_us),
            .generator_processor_us = static_cast<double>(processor_time_us(0) - generator_before_us)};
}

void Audience::read_stream(std::size_t player) {
    Listener& listener = listeners_[player];
    listener.stream.receive(listener.unread);
    const std::int64_t now_us = steady_clock_us();
    std::string_view rest = listener.unread;
    for (auto end = rest.find("\n\n"); end != std::string_view::npos; end = rest.find("\n\n")) {
        const std::string_view event = rest.substr(0, end);
        rest.remove_prefix(end + 2);
        if (event.find("event: signal\n") == std::string_view::npos) continue;
        const std::uint64_t sequence = number_after(event, "id: ");
        if (sequence != ++listener.last_sequence) {
            throw Error("a stream carried signal " + std::to_string(sequence) + " instead of " +
                        std::to_string(listener.last_sequence));
        }
        arrivals_.push_back({player, sequence, now_us});
    }
    listener.unread.erase(0, listener.unread.size() - rest.size());
}

void Audience::read_reply(std::size_t acknowledger) {
    auto& [connection, reply] = acknowledgers_[acknowledger];
    connection.receive(reply);
    if (!reply_body(reply, 204)) return;
    reply.clear();
    free_acknowledgers_.push_back(acknowledger);
    ++acks_answered_;
}

// The longest unused connection goes first, so that none sits idle.
void Audience::send_acknowledgements() {
    auto free = free_acknowledgers_.begin();
    for (; acks_sent_ < arrivals_.size() && free != free_acknowledgers_.end(); ++free) {
        const SignalMoment& arrival = arrivals_[acks_sent_++];
        std::string request;
        append_request(request, "POST /v1/ack", listeners_[arrival.player].capability,
                       R"({"through":)" + std::to_string(arrival.sequence) + "}");
        acknowledgers_[*free].connection.send(request);
    }
    free_acknowledgers_.erase(free_acknowledgers_.begin(), free);
}

}  // namespace reality::bench
