#pragma once

#include <memory>

#include "reality/tests/support/http.hpp"
#include "reality/tests/support/temp_dir.hpp"

namespace reality::test {

struct Page {
    std::string body;
    int status = 200;
    /// With an `ETag` or `Last-Modified`, a request that returns it gets 304.
    Headers headers;
};

/// A web server on loopback. It compresses for clients that ask.
class Site {
public:
    /// With `certificate`, it serves TLS from the `site.pem` and `site.key` there.
    explicit Site(const TempDir* certificate = nullptr);
    ~Site();

    void put(const std::string& path, Page page);
    std::string url(const std::string& path) const;

    int requests() const;
    int unchanged_answers() const;
    std::string last_header(const std::string& name) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace reality::test
