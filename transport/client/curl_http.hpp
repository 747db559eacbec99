#pragma once

#include "reality/transport/client/http.hpp"

namespace reality {

/// HTTP through libcurl, with the system's certificates and proxy settings.
class CurlHttp final : public Http {
public:
    /// An exchange that holds this much unread stops reading its socket.
    static constexpr std::size_t unread_bytes_max = 262'144;

    /// Throws `Error` when libcurl cannot start, or would block while it looks up a name.
    CurlHttp();
    CurlHttp(const CurlHttp&) = delete;
    CurlHttp& operator=(const CurlHttp&) = delete;
    ~CurlHttp() override;

    std::unique_ptr<HttpExchange> start(const HttpRequest& request) override;
    void update() override;

    /// For a program with no frames: sleeps until the network stirs, a signal handler runs or the time is up.
    void wait(std::int64_t timeout_ms);

private:
    void* multi_ = nullptr;
};

}  // namespace reality
