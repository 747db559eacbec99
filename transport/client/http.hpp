#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reality/transport/client/trust.hpp"

// All that the client needs of the network. `SystemHttp` is ours; a host may supply its own.
// No function here may block, and none may follow a redirect: requests carry the player's capability.
namespace reality {

struct HttpRequest {
    /// `GET` or `POST`; `DELETE` to drop a sender or end a connection.
    std::string method;
    std::string url;
    /// Whole lines, such as `Accept: text/event-stream`.
    std::vector<std::string> headers;
    std::string body;
    /// An implementation that cannot honour it must fall back on the system's checks, never on none.
    Trust trust;
};

struct HttpProgress {
    /// 0 until the head of the answer has arrived.
    int status = 0;
    std::string content_type;
    std::optional<std::int64_t> retry_after_ms;
    /// The exchange is over, and all of its body has been read.
    bool ended = false;
    /// Why it ended before the answer was whole; empty when it did not.
    std::string failure;
};

/// One request and its answer. Destroying it cancels the request and closes its connection.
class HttpExchange {
public:
    virtual ~HttpExchange() = default;

    /// Appends to `body` up to `bytes_max` of what has arrived since the last call.
    virtual HttpProgress read(std::string& body, std::size_t bytes_max) = 0;
};

/// Must outlive its exchanges. The client keeps the time limits, so an implementation needs none.
class Http {
public:
    virtual ~Http() = default;

    /// A request that cannot be made is an exchange that ends with a failure.
    virtual std::unique_ptr<HttpExchange> start(const HttpRequest& request) = 0;
    /// Moves bytes. Called once in each update, before any exchange is read.
    virtual void update() = 0;
};

}  // namespace reality
