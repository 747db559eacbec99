#include "reality/tests/support/http.hpp"

#include <httplib.h>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/support/process.hpp"

namespace reality::test {

std::string Response::header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
        if (equals_ignoring_case(key, name)) return value;
    }
    return "";
}

std::string Response::outcome() const {
    const std::string code = text("error");
    return std::to_string(status) + (code.empty() ? "" : " " + code);
}

Response send_request(int port, const Request& request) {
    httplib::Client client("127.0.0.1", port);
    client.set_read_timeout(patience_ms / 1000);
    client.set_write_timeout(patience_ms / 1000);
    client.set_tcp_nodelay(true);
    client.set_url_encode(false);

    httplib::Request outgoing;
    outgoing.method = request.method;
    outgoing.path = request.path;
    outgoing.body = request.body;
    outgoing.headers.insert(request.headers.begin(), request.headers.end());
    if (!request.bearer.empty()) outgoing.set_header("Authorization", "Bearer " + request.bearer);

    const httplib::Result answer = client.send(outgoing);
    if (!answer) return {};
    return {.status = answer->status,
            .headers = {answer->headers.begin(), answer->headers.end()},
            .body = answer->body,
            .json = try_parse_json(answer->body).value_or(Json())};
}

}  // namespace reality::test
