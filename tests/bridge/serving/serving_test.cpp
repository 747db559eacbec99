#include <csignal>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

// Sends the helpers' requests where the operator's commands go.
void reach_locally(TestBridge& bridge) {
    const Json address = parse_json(bridge.files().read("daemon.json"));
    bridge.reach_through(static_cast<int>(address["port"].as_number()), {});
}

/// Writes `<name>.crt` and `<name>.key`.
void make_certificate(const TempDir& folder, const std::string& name, const std::string& kind = "ed25519") {
    REQUIRE(run({"openssl", "req", "-x509", "-newkey", kind, "-nodes", "-days", "2", "-subj", "/CN=" + name,
                 "-addext", "subjectAltName=IP:127.0.0.1", "-out", folder / (name + ".crt"), "-keyout",
                 folder / (name + ".key")})
                .exit_code == 0);
}

struct TlsBridge {
    explicit TlsBridge(JsonObject limits = {})
        : bridge({.limits = without_quotas(std::move(limits)), .running = false}) {
        make_certificate(pems, "first");
        install("first.crt", "first.key");
        url =
            bridge.start({"--tls-cert=" + pems / "live.crt", "--tls-key=" + pems / "live.key"})["url"].text();
        port = bridge.port();
        reach_locally(bridge);
        bridge.daemon().wait_for_line("tls.loaded");
    }

    void install(std::string_view certificate, std::string_view key) const {
        pems.write("live.crt", pems.read(certificate));
        pems.write("live.key", pems.read(key));
    }

    Words curl(const std::string& path, const std::string& bearer = "",
               const std::string& trusted = "first") const {
        return {"curl",      "-qsSN",
                "--noproxy", "*",
                "--cacert",  pems / (trusted + ".crt"),
                "-H",        "Authorization: Bearer " + bearer,
                url + path};
    }

    bool presents(const std::string& name) const { return run(curl("livez", "", name)).exit_code == 0; }

    TempDir pems;
    TestBridge bridge;
    std::string url;
    int port = 0;
};

}  // namespace

TEST_CASE("a stream over TLS carries a backlog to a client that stalls and ends cleanly") {
    // Room for all of it, so that the stall may last as long as a slow machine makes it.
    TlsBridge tls(JsonObject{{"streamBufferBytes", 1 << 22}});
    const PairedPlayer player = tls.bridge.pair();
    Process stream(tls.curl("v1/events", player.capability));
    REQUIRE(tls.bridge.reaches_streams(1));
    stream.signal(SIGSTOP);
    tls.bridge.fill(player, 3000);
    stream.signal(SIGCONT);
    stream.wait_for_line("id: 3000");

    CHECK(tls.bridge.stop() == 0);
    CHECK(stream.wait() == 0);
    Sequences received;
    const std::string output = stream.output();
    for (const std::string_view line : split(output, '\n')) {
        if (line.starts_with("id: ")) received.push_back(parse_integer(line.substr(4)).value_or(0));
    }
    CHECK(received == sequences_from(1, 3000));
}

TEST_CASE("a long poll over TLS is answered and so is the request sent behind it") {
    TlsBridge tls;
    const PairedPlayer player = tls.bridge.pair();
    const Words client{"openssl",     "s_client",
                       "-quiet",      "-no_ign_eof",
                       "-nocommands", GENERATE("-tls1_2", "-tls1_3"),
                       "-connect",    "127.0.0.1:" + std::to_string(tls.port)};
    Process waiting(client);
    waiting.write_input(request_bytes({.path = "/v1/signals?wait=55", .bearer = player.capability}));
    REQUIRE(tls.bridge.reaches_streams(1));

    SECTION("answered") {
        // Several records long.
        waiting.write_input(request_bytes(
            {"POST",
             "/v1/signals/batch",
             compact_json(JsonObject{{"signals", JsonArray(300, door_proposal(player, "same"))}}),
             tls.bridge.token(),
             {{"Connection", "close"}}}));
        tls.bridge.fill(player, 1);
        waiting.wait();
        CHECK_CONTAINS(waiting.output(), R"("sequences":[1])");
        CHECK_CONTAINS(waiting.output(), R"("sequence":2,"duplicate":true)");
    }
    SECTION("abandoned") {
        waiting.close_input();
        waiting.wait();
        // Not awaited, as the poll would end by itself. The first request lets the loop see the hangup.
        tls.bridge.get("/healthz");
        CHECK(tls.bridge.get("/healthz").json["streams"] == Json(0));
    }
}

TEST_CASE("a renewed certificate is served while streams stay open and a bad pair changes nothing") {
    TlsBridge tls;
    Process& daemon = tls.bridge.daemon();
    const PairedPlayer player = tls.bridge.pair();
    Process stream(tls.curl("v1/events", player.capability));
    REQUIRE(tls.bridge.reaches_streams(1));
    make_certificate(tls.pems, "second", "rsa:2048");

    tls.install("second.crt", "first.key");
    daemon.signal(SIGHUP);
    CHECK_CONTAINS(daemon.wait_for_line("tls.refused"), "live.key: is not the key of");
    CHECK(tls.presents("first"));

    tls.install("second.crt", "second.key");
    daemon.wait_for_line("tls.loaded");
    CHECK(tls.presents("second"));
    CHECK_FALSE(tls.presents("first"));

    // Untouched files are read again only because of the signal.
    daemon.signal(SIGHUP);
    daemon.wait_for_line("tls.loaded");

    REQUIRE(run({"openssl", "x509", "-in", tls.pems / "first.crt", "-signkey", tls.pems / "first.key",
                 "-days", "-1", "-out", tls.pems / "expired.crt"})
                .exit_code == 0);
    tls.install("expired.crt", "first.key");
    CHECK_CONTAINS(daemon.wait_for_line("tls.refused"), "live.crt: expired at");
    CHECK(tls.presents("second"));

    tls.bridge.fill(player, 1);
    CHECK(stream.wait_for_line("id: ") == "id: 1");
}

TEST_CASE("a TLS port tells plain HTTP what is wrong and drops a handshake that stalls") {
    const TlsBridge tls({{"requestMs", 1000}});
    const Response plain = send_request(tls.port, {.path = "/livez"});
    CHECK(plain.outcome() == "400 request");
    CHECK_CONTAINS(plain.body, "use https");

    Socket stalled(tls.port);
    stalled.send("\x16\x03\x01");
    CHECK(stalled.read_to_end().empty());
}

TEST_CASE("bad certificates and prefixes are refused by name at start") {
    const TempDir pems;
    make_certificate(pems, "a");
    make_certificate(pems, "b");
    REQUIRE(run({"openssl", "pkey", "-in", pems / "a.key", "-aes128", "-passout", "pass:word", "-out",
                 pems / "locked.key"})
                .exit_code == 0);
    TestBridge bridge({.running = false});
    const auto refusal = [&](const std::string& certificate, const std::string& key) {
        return bridge
            .command({"start", "--port=0", "--tls-cert=" + pems / certificate, "--tls-key=" + pems / key})
            .errors;
    };
    CHECK_CONTAINS(refusal("none.crt", "a.key"), "none.crt: cannot read: No such file");
    CHECK_CONTAINS(refusal("a.crt", "none.key"), "none.key: cannot read: No such file");
    CHECK_CONTAINS(refusal("a.crt", "b.key"), "b.key: is not the key of");
    CHECK_CONTAINS(refusal("a.key", "a.key"), "a.key: expected a certificate");
    CHECK_CONTAINS(refusal("a.crt", "locked.key"),
                   "locked.key: expected a private key in PEM form, without a passphrase");
    for (const char* flag :
         {"--tls-key=a.key", "--tls-cert=", "--path-prefix=/a/../b", "--path-prefix=https://a/b"})
        CHECK(bridge.command({"start", "--port=0", flag}).exit_code == 2);

    const std::string both = pems.write("both.pem", pems.read("a.crt") + pems.read("a.key"));
    CHECK(bridge.start({"--tls-cert=" + both})["url"].text().starts_with("https://127.0.0.1:"));
}

TEST_CASE("the bridge serves on the IPv6 loopback") {
    const std::string addresses = run({"cat", "/proc/net/if_inet6"}).output;
    if (addresses.find("00000000000000000000000000000001") == std::string::npos) {
        WARN("skipped: this machine has no ::1");
        return;
    }
    TestBridge bridge({.running = false});
    const std::string url(bridge.start({GENERATE("--host=::1", "--host=[::1]")})["url"].text());
    CHECK(url.starts_with("http://[::1]:"));
    const Finished asked =
        run({"curl", "-qsSg", "--noproxy", "*", "-d", R"({"gameId":"lighthouse"})", url + "v1/pairings"});
    CHECK(bridge.command({"pair", std::string(parse_json(asked.output)["code"].text())}).exit_code == 0);
}

TEST_CASE("with a prefix every route is under it and commands still reach the daemon") {
    TestBridge bridge({.running = false});
    const Json listening =
        bridge.start({GENERATE("--path-prefix=/games/bridge", "--path-prefix=games/bridge/")});
    CHECK(listening["url"].text() == bridge.url() + "games/bridge/");
    for (const char* outside :
         {"/livez", "/games/bridge", "/games/bridgelivez", "/games/bridge/../livez", "/"})
        CHECK(bridge.get(outside).status == 404);

    const std::string code =
        bridge.post("/games/bridge/v1/pairings", JsonObject{{"gameId", "lighthouse"}}).text("code");
    CHECK(bridge.command({"pair", code}).exit_code == 0);
    CHECK(bridge.get("/games/bridge/v1/pairings/" + code).text("status") == "paired");
}

}  // namespace reality::test
