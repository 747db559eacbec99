#pragma once

#include <functional>
#include <memory>

#include "reality/codec/error.hpp"
#include "reality/connectors/kit/settings.hpp"
#include "reality/connectors/kit/status.hpp"

namespace reality {

class CurlHttp;

/// The wait for the bridge was given up. What was sent may or may not be committed, so the outside must not
/// be told "done"; sending it again is safe.
class Unanswered : public Error {
public:
    using Error::Error;
};

/// How to wait for a bridge that is away.
struct Waiting {
    /// Without it, the wait ends only with the source.
    std::optional<std::int64_t> limit_ms;
    /// Called several times a second, for instance to keep another connection alive.
    std::function<void()> meanwhile;
};

/// Between half and all of it, so that those who wait out one outage do not return together.
std::int64_t scattered(std::int64_t pause_ms);

struct BridgeCall {
    std::string path;
    /// Empty for a GET.
    std::string body;
    /// Tells the bridge's 200 from that of a captive portal or a proxy.
    std::function<bool(const Json&)> is_answer;
    /// How long the bridge has been asked to hold its answer.
    std::int64_t held_ms = 0;
};

struct BridgeAnswer {
    /// 200, or 400 or 413 for a body that will never be taken.
    int status = 0;
    Json body;
};

/// Repeats a request until the bridge has answered it. Any thread may use it.
class BridgeCaller {
public:
    BridgeCaller(const SourceSettings& settings, const StopRequest& stop, SourceStatus& status);
    ~BridgeCaller();

    /// Throws `Unanswered`, or `Error` when the bridge refuses a source that it has never accepted.
    BridgeAnswer call(const BridgeCall& call, const Waiting& waiting);
    /// For what is not worth a wait, nor a word when it fails.
    void try_once(const BridgeCall& call);

private:
    struct Attempt;

    Attempt attempt(const BridgeCall& call, const std::function<void()>& keep_waiting);
    std::string token() const;
    std::unique_ptr<CurlHttp> take_connection();

    const SourceSettings& settings_;
    const StopRequest& stop_;
    SourceStatus& status_;
    std::atomic<bool> was_accepted_ = false;
    std::mutex mutex_;
    std::vector<std::unique_ptr<CurlHttp>> idle_connections_;
};

}  // namespace reality
