#include <atomic>
#include <thread>

#include <dlfcn.h>
#include <httplib.h>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/tests/support/process.hpp"
#include "reality/tests/support/test.hpp"
#include "reality/transport/client/curl_http.hpp"

namespace {

enum class SlowLookup { idle, stuck, released, over };
std::atomic<SlowLookup> slow_lookup = SlowLookup::idle;

}  // namespace

// Stands in for the system's resolver, so that one name can hang for as long as a test likes.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's names are reserved.
extern "C" [[gnu::visibility("default")]] int getaddrinfo(const char* name, const char* service,
                                                          const addrinfo* hints, addrinfo** found) {
    if (!name || std::string_view(name) != "slow.test")
        return reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"))(name, service, hints,
                                                                                         found);
    slow_lookup = SlowLookup::stuck;
    reality::test::eventually([] { return slow_lookup == SlowLookup::released; });
    slow_lookup = SlowLookup::over;
    return EAI_NONAME;
}

namespace reality::test {
namespace {

struct StandIn {
    ~StandIn() {
        server.stop();
        if (thread.joinable()) thread.join();
    }

    /// Call once the routes are set. Gives the address.
    std::string serve() {
        server.set_keep_alive_max_count(1);
        const int port = server.bind_to_any_port("127.0.0.1");
        thread = std::thread([this] { server.listen_after_bind(); });
        REQUIRE(eventually([this] { return server.is_running(); }));
        return "http://127.0.0.1:" + std::to_string(port);
    }

    httplib::Server server;
    std::thread thread;
};

struct Fetched {
    HttpProgress progress;
    std::string body;
};

Fetched read_to_end(CurlHttp& http, HttpExchange& exchange) {
    Fetched fetched;
    while (!fetched.progress.ended) {
        const std::size_t bytes_before = fetched.body.size();
        http.update();
        fetched.progress = exchange.read(fetched.body, 65'536);
        if (fetched.body.size() == bytes_before && !fetched.progress.ended) http.wait(100);
    }
    return fetched;
}

Fetched fetch_with_curl(const HttpRequest& request) {
    CurlHttp http;
    return read_to_end(http, *http.start(request));
}

}  // namespace

TEST_CASE("curl carries a request and the head and body of its answer") {
    StandIn stand_in;
    stand_in.server.Post("/echo", [](const httplib::Request& request, httplib::Response& response) {
        response.status = 429;
        response.set_header("Retry-After", "120");
        response.set_content(request.get_header_value("Authorization") + request.body, "text/plain");
    });
    const Fetched answer =
        fetch_with_curl({"POST", stand_in.serve() + "/echo", {"Authorization: Bearer c"}, "{}"});
    CHECK(answer.progress.status == 429);
    CHECK(answer.progress.content_type == "text/plain");
    CHECK(answer.progress.retry_after_ms == 120'000);
    CHECK(answer.progress.failure.empty());
    CHECK(answer.body == "Bearer c{}");
}

TEST_CASE("curl reads a date in Retry-After") {
    StandIn stand_in;
    stand_in.server.Get("/", [](const httplib::Request&, httplib::Response& response) {
        response.status = 503;
        response.set_header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT");
    });
    CHECK(fetch_with_curl({"GET", stand_in.serve() + "/"}).progress.retry_after_ms > 86'400'000);
}

TEST_CASE("curl follows no redirect") {
    std::atomic<bool> followed = false;
    StandIn stand_in;
    stand_in.server.Get(
        "/", [](const httplib::Request&, httplib::Response& response) { response.set_redirect("/there"); });
    stand_in.server.Get("/there", [&](const httplib::Request&, httplib::Response&) { followed = true; });
    CHECK(fetch_with_curl({"GET", stand_in.serve() + "/"}).progress.status == 302);
    CHECK(!followed);
}

TEST_CASE("curl reports an answer that is cut and a scheme that is not HTTP") {
    StandIn stand_in;
    stand_in.server.Get("/", [](const httplib::Request&, httplib::Response& response) {
        response.set_content_provider(100, "text/plain",
                                      [](std::size_t, std::size_t, httplib::DataSink& sink) {
                                          sink.write("half", 4);
                                          return false;
                                      });
    });
    CHECK(!fetch_with_curl({"GET", stand_in.serve() + "/"}).progress.failure.empty());

    const TempDir folder;
    const Fetched file = fetch_with_curl({"GET", "file://" + folder.write("note", "private")});
    CHECK(!file.progress.failure.empty());
    CHECK(file.body.empty());
}

TEST_CASE("curl hands over a stream as it comes and closes it when cancelled") {
    std::atomic<bool> closed = false;
    StandIn stand_in;
    stand_in.server.Get("/", [&](const httplib::Request&, httplib::Response& response) {
        response.set_chunked_content_provider(
            "text/event-stream", [](std::size_t, httplib::DataSink& sink) { return sink.write(":\n\n", 3); },
            [&](bool) { closed = true; });
    });
    CurlHttp http;
    auto exchange = http.start({"GET", stand_in.serve() + "/"});
    std::string body;
    REQUIRE(eventually([&] {
        http.update();
        return !exchange->read(body, 3).ended && !body.empty();
    }));
    CHECK(body.starts_with(":"));
    CHECK(!closed);
    exchange.reset();
    CHECK(eventually([&] { return closed.load(); }));
}

TEST_CASE("curl waits for a name lookup neither when it updates nor when it cancels") {
    {
        CurlHttp http;
        const auto exchange = http.start({"GET", "http://slow.test/"});
        REQUIRE(eventually([&] {
            http.update();
            return slow_lookup != SlowLookup::idle;
        }));
        http.update();
    }
    CHECK(slow_lookup.exchange(SlowLookup::released) == SlowLookup::stuck);
    CHECK(eventually([] { return slow_lookup == SlowLookup::over; }));
}

TEST_CASE("curl holds a bounded part of an answer that is not read and loses none of it") {
    std::string whole;
    while (whole.size() < 8 * CurlHttp::unread_bytes_max) whole += std::to_string(whole.size());
    StandIn stand_in;
    stand_in.server.Get("/", [&](const httplib::Request&, httplib::Response& response) {
        response.set_content(whole, "application/octet-stream");
    });
    CurlHttp http;
    const auto exchange = http.start({"GET", stand_in.serve() + "/"});
    std::string body;
    REQUIRE(eventually([&] {
        http.update();
        return exchange->read(body, 0).status == 200;
    }));
    for (int i = 0; i < 200; ++i) {
        http.wait(1);
        http.update();
    }
    exchange->read(body, SIZE_MAX);
    CHECK(body.size() < 2 * CurlHttp::unread_bytes_max);
    body += read_to_end(http, *exchange).body;
    CHECK(sha256_hex(body) == sha256_hex(whole));
}

}  // namespace reality::test
