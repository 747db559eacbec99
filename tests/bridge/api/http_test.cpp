#include "reality/codec/json/write.hpp"
#include "reality/tests/bridge/api/peers.hpp"

namespace reality::test {
namespace {

const std::string code_request = R"({"gameId":"lighthouse"})";
const std::string chunked_head =
    "POST /v1/pairings HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";

Response exchange_bytes(const TestBridge& bridge, std::string_view bytes) {
    Socket socket(bridge.port());
    socket.send(bytes);
    return socket.read_response();
}

/// Sends `piece` over and over, until the daemon answers or hangs up.
Response flood(const TestBridge& bridge, const std::string& start, const std::string& piece) {
    Socket socket(bridge.port());
    socket.send(start);
    std::size_t sent_bytes = 0;
    while (!socket.has_news() && socket.send(piece)) {
        sent_bytes += piece.size();
        if (sent_bytes > 256'000'000) throw Error("the daemon reads without end");
    }
    return socket.read_response();
}

std::string manifest_outcome_from(const TestBridge& bridge, const Words& forwarded_for) {
    Request request{.path = "/v1/manifest"};
    for (const std::string& value : forwarded_for) request.headers.emplace_back("X-Forwarded-For", value);
    return bridge.send(request).outcome();
}

TEST_CASE("the public routes answer compact JSON that is never cached") {
    const TestBridge bridge;
    CHECK(bridge.get("/livez").body == R"({"status":"ok"})");
    CHECK(bridge.get("/readyz").body == R"({"status":"ok"})");
    const std::string store = is_postgres_run() ? "postgres" : "sqlite";
    CHECK(bridge.get("/healthz").body ==
          R"({"status":"ok","tenants":1,"store":")" + store + R"(","streams":0})");
    CHECK(bridge.get("/v1/manifest").body == R"({"manifest":)" + std::string(sample_manifest) +
                                                 R"(,"hash":")" + sha256_hex(sample_manifest) + R"("})");
    for (const char* path : {"/livez", "/v1/keys", "/v1/signals", "/nowhere"}) {
        const Response answer = bridge.get(path);
        CHECK(answer.header("Content-Type") == "application/json");
        CHECK(answer.header("Cache-Control") == "no-store");
    }
    CHECK(members_of(bridge.get("/v1/signals").json) == "error message reason");
}

TEST_CASE("whatever matches no route gets the same 404") {
    const TestBridge bridge;
    const Headers unknown{{"GET", "/"},
                          {"GET", "/v1/keys/"},
                          {"GET", "/V1/keys"},
                          {"POST", "/v1/keys"},
                          {"PUT", "/v1/signals"},
                          {"GET", "/v1/ack"},
                          {"GET", "/v1/pairings/abcdefgh"},
                          {"GET", "/v1/pairings/ABCDEFGHJ"},
                          {"GET", "/v1/pairings/ABCDEFGH/confirm"},
                          {"GET", "/v1/hooks/hook"},
                          {"POST", "/v1/hooks/a.b"},
                          {"POST", "/v1/hooks/" + std::string(65, 'a')},
                          {"GET", "/v1/admin/players/p-1"},
                          {"GET", "/v1/runs"},
                          {"GET", "/../config.json"}};
    for (const auto& [method, path] : unknown) {
        INFO(method << " " << path);
        const Response answer = bridge.send({method, path, "", bridge.admin_token()});
        CHECK(answer.status == 404);
        CHECK(answer.body == R"({"error":"not found"})");
    }
    CHECK(bridge.get("/v1/other/../keys?x=1").outcome() == "200");

    Socket socket(bridge.port());
    socket.send(request_bytes({.method = "HEAD", .path = "/v1/keys", .headers = {{"Connection", "close"}}}));
    CHECK(socket.read_through("\r\n\r\n").value().starts_with("HTTP/1.1 404"));
    CHECK(socket.read_to_end().empty());
}

TEST_CASE("CORS headers go to configured origins only and on every kind of answer") {
    const TestBridge bridge({.init_flags = {"--origin=https://a.example,https://b.example"}});
    const Headers listed{{"Origin", "https://b.example"}};
    const Response preflight = bridge.send({.method = "OPTIONS", .path = "/anything", .headers = listed});
    CHECK(preflight.outcome() == "204");
    for (const Response& answer :
         {preflight, bridge.request_code(listed), bridge.send({.path = "/v1/signals", .headers = listed}),
          bridge.send({.path = "/nowhere", .headers = listed}),
          bridge.stream(bridge.pair(), "", listed).head(),
          bridge.send({"POST", "/v1/signals", std::string(9000, ' '), "", listed})}) {
        INFO(answer.outcome());
        CHECK(answer.header("Access-Control-Allow-Origin") == "https://b.example");
        CHECK(answer.header("Vary") == "Origin");
        CHECK(answer.header("Access-Control-Allow-Methods") == "GET, POST");
        CHECK(answer.header("Access-Control-Allow-Headers") ==
              "Authorization, Content-Type, X-Web-Scumm-Tenant, X-Delete-Token, Last-Event-ID, "
              "Cache-Control, X-Requested-With");
        CHECK(answer.header("Access-Control-Allow-Credentials").empty());
    }
    for (const char* path : {"/v1/senders/mail", "/v1/connections/twitch"}) {
        const Response answer = bridge.send({.method = "OPTIONS", .path = path, .headers = listed});
        CHECK(answer.header("Access-Control-Allow-Methods") == "GET, POST, DELETE");
    }
    for (const char* origin :
         {"https://b.example.org", "https://B.example", "http://localhost:5173", "null"}) {
        const Response answer = bridge.send({.path = "/v1/keys", .headers = {{"Origin", origin}}});
        CHECK(answer.outcome() == "200");
        CHECK(answer.header("Access-Control-Allow-Origin").empty());
    }
}

TEST_CASE("the manifest and guesses at codes share one allowance that limits nothing else") {
    const TestBridge bridge({.limits = {{"anonymousPerMinute", 2}}});
    const PairedPlayer player = bridge.pair();
    CHECK(bridge.claim("AAAAAAAA").outcome() == "404 pairing");
    CHECK(bridge.get("/v1/manifest").outcome() == "200");
    for (const Response& refused : {bridge.get("/v1/manifest"), bridge.claim("AAAAAAAA")}) {
        CHECK(refused.outcome() == "429 rate");
        CHECK(refused.header("Retry-After") == "60");
    }
    CHECK(bridge.send({"OPTIONS", "/v1/keys"}).outcome() == "204");
    CHECK(bridge.get("/healthz").outcome() == "200");
    CHECK(bridge.get("/v1/keys").outcome() == "200");
    CHECK(bridge.request_code().outcome() == "201");
    CHECK(bridge.propose(player, "a").outcome() == "202");
    CHECK(bridge.poll(player).outcome() == "200");
}

TEST_CASE("a limit of 0 allows nothing") {
    TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    const auto with_none_of = [&](const char* limit) -> const TestBridge& {
        bridge.set_config("limits", JsonObject{{limit, 0}});
        bridge.start();
        return bridge;
    };
    CHECK(with_none_of("perMinutePerConnector").propose(player, "a").outcome() == "429 quota");
    CHECK(with_none_of("pendingPerPlayer").propose(player, "a").outcome() == "429 pending");
    CHECK(with_none_of("streamsPerPlayer").stream(player).head().outcome() == "429 streams");
    CHECK(with_none_of("streamsPerInstance").stream(player).head().outcome() == "429 streams");
    CHECK(with_none_of("pendingPairings").request_code().outcome() == "429 pairings");
    CHECK(with_none_of("pairingsPerAddress").request_code().header("Retry-After") == "600");
}

TEST_CASE("failures from an address throttle bad credentials and never lock out good ones") {
    const TestBridge bridge({.limits = {{"failuresPerMinute", 3}}});
    const PairedPlayer player = bridge.pair();
    const Json by_mail = door_proposal(player, "a", {{"signal", "mail.answer"}, {"source", "mail"}});
    CHECK(bridge.poll({}).outcome() == "401 capability");
    CHECK(bridge.send({"POST", "/v1/hooks/hook", "{}"}).outcome() == "401 signature");
    CHECK(bridge.get("/v1/admin/players/" + nobody, "guess").outcome() == "401 admin");
    for (const Response& refused : {bridge.poll({}), bridge.post("/v1/signals", by_mail, "guess"),
                                    bridge.get("/v1/admin/players/" + nobody, "guess")}) {
        CHECK(refused.outcome() == "429 rate");
        CHECK(refused.header("Retry-After") == "60");
    }
    for (const char* path : {"/livez", "/readyz", "/healthz"}) CHECK(bridge.get(path).outcome() == "200");
    CHECK(bridge.propose(player, "a").outcome() == "202");
    CHECK(bridge.poll(player).outcome() == "200");
    CHECK(bridge.export_player(player).outcome() == "200");
    CHECK(bridge.webhook("hook", R"({"event":"door","id":"1","playerId":")" + player.id + "\"}").outcome() ==
          "202");
}

TEST_CASE("X-Forwarded-For counts for nothing unless the peer is a trusted proxy") {
    const Words flags = GENERATE(Words{}, Words{"--trust-proxy=192.0.2.0/24"});
    const TestBridge bridge({.limits = {{"anonymousPerMinute", 1}}, .start_flags = flags});
    CHECK(manifest_outcome_from(bridge, {"203.0.113.1"}) == "200");
    CHECK(manifest_outcome_from(bridge, {"203.0.113.2"}) == "429 rate");
}

TEST_CASE("behind a trusted proxy each client has its own allowance") {
    const TestBridge bridge({.limits = {{"anonymousPerMinute", 1}}, .start_flags = {"--trust-proxy"}});
    CHECK(manifest_outcome_from(bridge, {"203.0.113.1"}) == "200");
    CHECK(manifest_outcome_from(bridge, {"203.0.113.2"}) == "200");
    CHECK(manifest_outcome_from(bridge, {"::ffff:203.0.113.2"}) == "429 rate");
    CHECK(manifest_outcome_from(bridge, {"2001:db8:0:1::1"}) == "200");
    CHECK(manifest_outcome_from(bridge, {"2001:DB8:0:1:ffff::2"}) == "429 rate");
    CHECK(manifest_outcome_from(bridge, {"2001:db8:0:2::1"}) == "200");
    CHECK(manifest_outcome_from(bridge, {}) == "200");
    CHECK(manifest_outcome_from(bridge, {"::1"}) == "429 rate");
}

TEST_CASE("the client is the rightmost address that is not a trusted proxy") {
    const TestBridge bridge(
        {.limits = {{"anonymousPerMinute", 1}}, .start_flags = {"--trust-proxy=127.0.0.1,192.0.2.0/25"}});
    CHECK(manifest_outcome_from(bridge, {"203.0.113.1"}) == "200");
    CHECK(manifest_outcome_from(bridge, {"198.51.100.7, 203.0.113.1"}) == "429 rate");
    CHECK(manifest_outcome_from(bridge, {"203.0.113.1 ,192.0.2.127"}) == "429 rate");
    CHECK(manifest_outcome_from(bridge, {"198.51.100.8", "203.0.113.1", "192.0.2.9"}) == "429 rate");
    CHECK(manifest_outcome_from(bridge, {"203.0.113.1, 192.0.2.128"}) == "200");
}

TEST_CASE("a body that is not usable JSON is refused on every route that reads one") {
    const TestBridge bridge({.limits = without_quotas()});
    const PairedPlayer player = bridge.pair();
    const Words bodies{"{",
                       "null",
                       R"({"a":1,})",
                       "{} {}",
                       "{\"a\":\"\xFF\"}",
                       "{\"a\":\"\xC3\"}",
                       std::string("{}\0", 3),
                       std::string(8000, '['),
                       std::string(4000, '[') + std::string(4000, ']')};
    const Headers routes{{"/v1/pairings", ""},
                         {"/v1/signals", bridge.token()},
                         {"/v1/signals/batch", bridge.token()},
                         {"/v1/ack", player.capability},
                         {"/v1/admin/revoke", bridge.admin_token()}};
    for (const auto& [path, bearer] : routes) {
        for (const std::string& body : bodies) {
            INFO(path << " " << in_quotes(body));
            CHECK(bridge.send({"POST", path, body, bearer}).outcome() == "400 shape");
        }
    }
    const auto nested = [](std::size_t depth) {
        return R"({"gameId":"lighthouse","x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') +
               "}";
    };
    CHECK(bridge.send({"POST", "/v1/pairings", nested(32)}).outcome() == "201");
    CHECK(bridge.send({"POST", "/v1/pairings", nested(33)}).outcome() == "400 shape");
}

TEST_CASE("a compressed body is refused by name and a harmless Content-Encoding is not") {
    const TestBridge bridge;
    const std::string packed = run({"gzip"}, code_request).output;
    for (const char* path : {"/v1/pairings", "/v1/signals", "/v1/signals/batch", "/v1/hooks/hook"}) {
        for (const char* coding : {"gzip", "BR", "identity, deflate"}) {
            INFO(path << " " << coding);
            const Response refused =
                bridge.send({"POST", path, packed, bridge.token(), {{"Content-Encoding", coding}}});
            CHECK(refused.outcome() == "415 encoding");
            CHECK(refused.header("Accept-Encoding") == "identity");
        }
    }
    for (const char* coding : {"identity", "UTF-8"})
        CHECK(bridge.send({"POST", "/v1/pairings", code_request, "", {{"Content-Encoding", coding}}})
                  .outcome() == "201");
}

TEST_CASE("a body may be exactly bodyBytes long and a longer one is refused before it is sent") {
    const auto [limits, bytes_max] =
        GENERATE(table<JsonObject, std::size_t>({{JsonObject{}, 8192}, {JsonObject{{"bodyBytes", 30}}, 30}}));
    const TestBridge bridge({.limits = limits});
    std::string body = code_request;
    body.resize(bytes_max, ' ');
    CHECK(bridge.send({"POST", "/v1/pairings", body}).outcome() == "201");
    CHECK(bridge.send({"POST", "/v1/pairings", body + " "}).outcome() == "413 size");
    CHECK(bridge.send({"POST", "/v1/signals", std::string(500'000, ' ')}).outcome() == "413 size");
    CHECK(
        exchange_bytes(bridge, "POST /v1/signals HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n")
            .outcome() == "413 size");
}

TEST_CASE("a request may come in chunks or byte by byte or after 100 Continue") {
    const TestBridge bridge;
    CHECK(exchange_bytes(bridge, chunked_head + "a\r\n{\"gameId\":\r\nd;x=y\r\n\"lighthouse\"}\r\n0\r\n\r\n")
              .outcome() == "201");

    Socket socket(bridge.port());
    for (const char byte : request_bytes({"POST", "/v1/pairings", code_request})) socket.send({&byte, 1});
    CHECK(socket.read_response().outcome() == "201");

    const std::string expecting =
        "POST /v1/pairings HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: ";
    socket.send(expecting + std::to_string(code_request.size()) + "\r\n\r\n");
    REQUIRE(socket.read_response().outcome() == "100");
    socket.send(code_request);
    CHECK(socket.read_response().outcome() == "201");
    CHECK(exchange_bytes(bridge, expecting + "9000\r\n\r\n").outcome() == "413 size");
}

TEST_CASE("pipelined requests are answered in order and an unread body is never taken for a request") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    Socket socket(bridge.port());
    socket.send(
        request_bytes({"POST", "/v1/signals", compact_json(door_proposal(player, "a")), bridge.token()}) +
        request_bytes({"POST", "/v1/unlink", request_bytes({.path = "/v1/keys"}), "guess"}) +
        request_bytes({.path = "/v1/signals", .bearer = player.capability}) + "GET /livez HTTP/1.0\r\n\r\n");
    CHECK(socket.read_response().outcome() == "202");
    CHECK(socket.read_response().outcome() == "401 capability");
    CHECK(socket.read_response().json["last"] == Json(1));
    CHECK(socket.read_response().text("status") == "ok");
    CHECK(socket.read_to_end().empty());
}

TEST_CASE("malformed HTTP gets 400 and the connection is closed") {
    const TestBridge bridge;
    const std::string post = "POST /v1/pairings HTTP/1.1\r\nHost: a\r\n";
    for (const std::string& bytes :
         Words{"hello\r\n\r\n", "\x16\x03\x01\x02\xFC\r\n\r\n", "GET /livez HTTP/9\r\n\r\n",
               post + "no colon\r\n\r\n", post + "Content-Length: -1\r\n\r\n",
               post + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n{} ",
               post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
               chunked_head + "zz\r\n"}) {
        INFO(in_quotes(bytes));
        Socket socket(bridge.port());
        socket.send(bytes);
        REQUIRE(socket.read_response().outcome() == "400 request");
        CHECK(socket.read_to_end().empty());
    }
    Socket(bridge.port()).send(post + "Content-Length: 100\r\n\r\n{\"cut");
    CHECK(bridge.request_code().outcome() == "201");
}

TEST_CASE("heads and bodies without end are cut off at their limits") {
    const TestBridge bridge({.limits = {{"headerBytes", 2048}}});
    const std::string filler(4096, 'a');
    CHECK(bridge.send({.path = "/livez", .headers = {{"X-Filler", filler.substr(0, 1800)}}}).outcome() ==
          "200");
    CHECK(bridge.send({.path = "/livez", .headers = {{"X-Filler", filler.substr(0, 2048)}}}).outcome() ==
          "431 size");
    CHECK(flood(bridge, "GET /", filler).outcome() == "431 size");
    CHECK(flood(bridge, "GET /livez HTTP/1.1\r\n", "X-Filler: " + filler.substr(0, 100) + "\r\n").outcome() ==
          "431 size");
    CHECK(flood(bridge, chunked_head, "1000\r\n" + filler + "\r\n").outcome() == "413 size");
    CHECK(flood(bridge, chunked_head + "1;", filler).status / 100 == 4);
    CHECK(flood(bridge, chunked_head + "0\r\nX-Trailer: ", filler).status / 100 == 4);
    CHECK(bridge.request_code().outcome() == "201");
}

TEST_CASE("a request that trickles in is cut off although its bytes keep coming") {
    const TestBridge bridge({.limits = {{"requestMs", 300}, {"headerBytes", 60'000}, {"bodyBytes", 60'000}}});
    const std::string start =
        GENERATE("GET /livez HTTP/1.1\r\nX-Slow: ",
                 "POST /v1/signals HTTP/1.1\r\nHost: a\r\nContent-Length: 60000\r\n\r\n");
    Socket socket(bridge.port());
    socket.send(start);
    CHECK(eventually([&] { return socket.has_news() || !socket.send("a"); }));
    CHECK(socket.read_to_end().empty());
    CHECK(eventually([&] { return bridge.get("/livez").status == 200; }));
}

TEST_CASE("a connection that says nothing is closed") {
    const TestBridge bridge({.limits = {{"requestMs", 500}, {"idleMs", 500}}});
    Socket mute(bridge.port());
    std::optional<Socket> kept_alive;
    REQUIRE(eventually([&] {
        kept_alive.emplace(bridge.port()).send(request_bytes({.path = "/livez"}));
        return kept_alive->read_response().status == 200;
    }));
    CHECK(kept_alive->read_to_end().empty());
    CHECK(mute.read_to_end().empty());
}

}  // namespace
}  // namespace reality::test
