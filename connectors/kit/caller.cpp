#include "reality/connectors/kit/caller.hpp"

#include <algorithm>

#include <poll.h>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/transport/client/curl_http.hpp"

namespace reality {
namespace {

constexpr std::int64_t first_retry_ms = 100;
constexpr std::int64_t last_retry_ms = 5000;
constexpr std::int64_t retry_after_ms_max = 60'000;
constexpr std::int64_t waiting_slice_ms = 50;
constexpr std::size_t answer_bytes_max = 8 << 20;

}  // namespace

std::int64_t scattered(std::int64_t pause_ms) {
    return pause_ms / 2 + pause_ms * static_cast<unsigned char>(random_bytes(1).front()) / 510;
}

struct BridgeCaller::Attempt {
    BridgeAnswer answer;
    /// Empty when the answer is final.
    std::string trouble;
    std::int64_t retry_after_ms = 0;
    /// The bridge itself turned down the current token, or the connector's name.
    bool is_refusal = false;
};

BridgeCaller::BridgeCaller(const SourceSettings& settings, const StopRequest& stop, SourceStatus& status)
    : settings_(settings), stop_(stop), status_(status) {}

BridgeCaller::~BridgeCaller() = default;

BridgeAnswer BridgeCaller::call(const BridgeCall& call, const Waiting& waiting) {
    const std::int64_t start_ms = steady_clock_ms();
    const auto keep_waiting = [&] {
        if (stop_.is_overdue() || (waiting.limit_ms && steady_clock_ms() - start_ms >= *waiting.limit_ms))
            throw Unanswered("the bridge has not answered");
        if (waiting.meanwhile) waiting.meanwhile();
    };
    for (std::int64_t pause_ms = first_retry_ms;; pause_ms = std::min(pause_ms * 2, last_retry_ms)) {
        Attempt tried = attempt(call, keep_waiting);
        // At first a refusal is a mistake in the settings. Later, what the source holds is worth keeping
        // until the operator has put a new token in the file.
        if (tried.is_refusal && !was_accepted_) {
            throw Error(tried.trouble + "; check the name, and the token from: reality-bridge grant " +
                        "--connector=" + settings_.name);
        }
        status_.set_trouble(SourceStatus::Side::bridge, tried.trouble);
        if (tried.trouble.empty()) {
            if (call.path.starts_with("/v1/connectors/")) was_accepted_ = true;
            return std::move(tried.answer);
        }
        status_.count_retry();
        const std::int64_t resume_ms =
            steady_clock_ms() + std::max(scattered(pause_ms), tried.retry_after_ms);
        while (steady_clock_ms() < resume_ms) {
            keep_waiting();
            ::poll(nullptr, 0, waiting_slice_ms);
        }
    }
}

void BridgeCaller::try_once(const BridgeCall& call) {
    try {
        attempt(call, [&] {
            if (stop_.is_overdue()) throw Unanswered("the bridge has not answered");
        });
    } catch (const Unanswered&) {
        return;
    }
}

BridgeCaller::Attempt BridgeCaller::attempt(const BridgeCall& call,
                                            const std::function<void()>& keep_waiting) {
    const std::string bearer = token();
    if (bearer.empty()) {
        return {.trouble = "no token can be read from " +
                           (settings_.token_file.empty() ? "bridge.token" : settings_.token_file)};
    }
    HttpRequest request{.method = call.body.empty() ? "GET" : "POST",
                        .url = settings_.bridge_url + call.path,
                        .headers = {"Authorization: Bearer " + bearer, "Content-Type: application/json"},
                        .body = call.body};
    if (!settings_.host.empty()) request.headers.push_back("Host: " + settings_.host);

    std::unique_ptr<CurlHttp> http = take_connection();
    std::string body;
    HttpProgress progress;
    const std::int64_t deadline_ms = steady_clock_ms() + call.held_ms + settings_.request_timeout_ms;
    for (const auto exchange = http->start(request);; http->wait(waiting_slice_ms)) {
        http->update();
        progress = exchange->read(body, answer_bytes_max);
        if (progress.ended) break;
        if (body.size() > answer_bytes_max) return {.trouble = "the bridge's answer is too large"};
        if (steady_clock_ms() >= deadline_ms) return {.trouble = "the bridge did not answer in time"};
        keep_waiting();
    }
    {
        const std::lock_guard lock(mutex_);
        idle_connections_.push_back(std::move(http));
    }

    const int status = progress.status;
    // libcurl's reason ends in how long it tried, which would make each failure look like a new one.
    if (status == 0)
        return {.trouble = "no answer from the bridge: " +
                           progress.failure.substr(0, progress.failure.find(" after "))};
    Json json = try_parse_json(body).value_or(Json());
    const std::string code(json["error"].text());
    const bool is_unfit_body = !call.body.empty() && (status == 413 || (status == 400 && code == "shape"));
    if (is_unfit_body || (status == 200 && call.is_answer(json)))
        return {.answer = {status, std::move(json)}};
    return {.trouble = settings_.bridge_url + " answered " + std::to_string(status) + " " +
                       (code.empty() ? "with no answer of a bridge" : code),
            .retry_after_ms = std::min(progress.retry_after_ms.value_or(0), retry_after_ms_max),
            .is_refusal =
                (status == 401 || status == 403 || status == 404) && !code.empty() && token() == bearer};
}

// Empty while an operator is replacing the file, or when it holds something that no header can carry.
std::string BridgeCaller::token() const {
    try {
        std::string text =
            settings_.token_file.empty() ? settings_.token : settings_.read_secret_file(settings_.token_file);
        return is_made_of(text, "-._~+/=:") ? text : "";
    } catch (const Error&) {
        return "";
    }
}

std::unique_ptr<CurlHttp> BridgeCaller::take_connection() {
    const std::lock_guard lock(mutex_);
    if (idle_connections_.empty()) return std::make_unique<CurlHttp>();
    std::unique_ptr<CurlHttp> connection = std::move(idle_connections_.back());
    idle_connections_.pop_back();
    return connection;
}

}  // namespace reality
