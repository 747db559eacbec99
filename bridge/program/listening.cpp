#include "reality/bridge/program/listening.hpp"

namespace reality {
namespace {

std::string reachable_host(const std::string& listening_on) {
    if (listening_on == "0.0.0.0") return "127.0.0.1";
    return listening_on == "::" ? "::1" : listening_on;
}

}  // namespace

std::vector<Option> listening_options() {
    return {{"--host", "ADDRESS", "Where to listen", "127.0.0.1"},
            {"--port", "N", "0 takes a free port", "8787"}};
}

ServerOptions server_options(const Arguments& arguments, const Limits& limits) {
    return {arguments.text("--host"), static_cast<std::uint16_t>(arguments.integer("--port", 0, UINT16_MAX)),
            static_cast<std::size_t>(limits.header_bytes), limits.request_ms, limits.idle_ms};
}

Addresses addresses_of(const Server& server, const Arguments& arguments) {
    const std::string& host = arguments.text("--host");
    return {http_url(host, server.port()), reachable_host(host), server.port()};
}

std::string http_url(const std::string& host, std::uint16_t port) {
    return "http://" + (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
           std::to_string(port) + "/";
}

}  // namespace reality
