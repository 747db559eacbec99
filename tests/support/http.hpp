#pragma once

#include <utility>

#include "reality/codec/json/json.hpp"

namespace reality::test {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
    std::string method = "GET";
    std::string path;
    std::string body;
    /// Sent as `Authorization: Bearer …` unless empty.
    std::string bearer;
    Headers headers;
};

struct Response {
    /// 0 when no answer came.
    int status = 0;
    Headers headers;
    std::string body;
    /// The body, or null when it is not JSON.
    Json json;

    /// Empty when absent. The name's case does not count.
    std::string header(std::string_view name) const;
    /// A string member of the body; empty when absent.
    std::string text(std::string_view member) const { return std::string(json[member].text()); }
    /// The status and any error code, which are the contract: `202`, `401 format`.
    std::string outcome() const;
};

/// One request to 127.0.0.1, on a connection of its own. Any thread may call it.
Response send_request(int port, const Request& request);

}  // namespace reality::test
