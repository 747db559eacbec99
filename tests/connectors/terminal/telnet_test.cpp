#include <csignal>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/connectors/terminal/stage.hpp"

namespace reality::test {
namespace {

using Run = TerminalStage::Run;

Socket proxied_client(const TerminalStage& stage, const std::string& address) {
    Socket socket(stage.port());
    socket.send("PROXY TCP4 " + address + " 127.0.0.1 50000 23\r\n");
    return socket;
}

TEST_CASE("telnet reaches a save and its resume word outlives a crash of source and bridge") {
    TerminalStage stage("telnet", GENERATE(Run::supervised, Run::alone));
    auto client = stage.telnet();
    client->expect("North Tower");
    client->enter(to_lower(stage.link_code()), "Your resume word");
    const std::string word = client->resume_word();
    client->enter("open door", "The bolt slides back.");
    client->enter("unlink", "Unknown command");

    stage.crash_and_restart();
    client = stage.telnet();
    client->enter(word, "tower> ");
    client->enter("open door", "The bolt slides back.");
    client->enter("exit", "Goodbye.");
    CHECK(stage.device().play_until(2) == Sequences{1, 2});
    CHECK(stage.device().door_openings() == 2);
}

TEST_CASE("a pairing code makes a player once and a rule adds a secret command") {
    TerminalStage stage("telnet", Run::supervised);
    const std::string code = stage.bridge.request_code().text("code");
    const auto client = stage.telnet();
    client->enter(code, "tower> ");
    CHECK(client->enter("help", "exit").find("xyzzy") == std::string::npos);
    client->enter("XYZZY!", "Sent to the game.");
    CHECK(stage.bridge.signals_of(stage.bridge.claimed_player(code)).size() == 1);
    stage.telnet()->enter(code, "unknown, used or expired");

    const std::string log = stage.bridge.daemon().output();
    CHECK(log.find(code) == std::string::npos);
    CHECK(log.find("XYZZY") == std::string::npos);
}

TEST_CASE("a player is told of a silent bridge and trying again repeats nothing") {
    TerminalStage stage("telnet", Run::alone,
                        {{"waitMs", 300}, {"limits", JsonObject{{"pairMs", patience_ms}}}});
    const auto client = stage.telnet();
    // A stopped daemon finds the request waiting when it goes on, so it is the answer that is lost.
    const auto enter_across_outage = [&](const std::string& line, const std::string& notice,
                                         const std::string& reply) {
        stage.bridge.daemon().signal(SIGSTOP);
        CHECK(client->enter(line, notice).find(reply) == std::string::npos);
        stage.bridge.daemon().signal(SIGCONT);
        client->expect("again.");
        REQUIRE(eventually([&] { return client->enter(line, ".\n").find(notice) == std::string::npos; }));
        CHECK_CONTAINS(client->process().output(), reply);
    };
    enter_across_outage(stage.link_code(), "cannot be reached", "Your resume word");
    enter_across_outage("open door", "Not delivered", "The bolt slides back.");
    CHECK(stage.bridge.signals_of(stage.device().player()).size() == 1);
    CHECK(stage.device().play_until(1) == Sequences{1});
}

TEST_CASE("a command waits out a restart of the bridge") {
    TerminalStage stage("telnet", Run::alone, {{"waitMs", patience_ms}});
    const auto client = stage.telnet();
    client->enter(stage.link_code(), "tower> ");
    stage.bridge.daemon().kill();
    client->process().write_input("open door\n");
    stage.source().wait_for_line("no answer from the bridge");
    stage.bridge.start();
    client->expect("The bolt slides back.");
    CHECK(stage.device().play_until(1) == Sequences{1});

    stage.source().signal(SIGTERM);
    client->expect("shutting down");
    CHECK(stage.source().wait() == 0);
}

TEST_CASE("a manifest that changes live reaches new sessions") {
    TerminalStage stage("telnet", GENERATE(Run::supervised, Run::alone),
                        {{"limits", JsonObject{{"connectionsPerMinute", 100'000}}}});
    stage.publish("South Tower");
    CHECK(eventually([&] { return Socket(stage.port()).read_through("Tower") == "South Tower"; }));
}

TEST_CASE("abusive clients behind a proxy cost only their own address") {
    const Json limits =
        parse_json(R"({"perAddress": 1, "triesPerAddress": 3, "pairMs": 60000, "bytesPerSecond": 999})");
    TerminalStage stage("telnet", Run::alone, {{"trustProxy", JsonArray{"127.0.0.1"}}, {"limits", limits}});
    const Socket headless(stage.port());
    Socket silent = proxied_client(stage, "192.0.2.1");
    REQUIRE(silent.read_through("word: "));
    CHECK_CONTAINS(proxied_client(stage, "192.0.2.1").read_to_end(), "busy");

    Socket guessing = proxied_client(stage, "192.0.2.2");
    guessing.send("AAAAAAAA\r\nRAAAA-AAAA\r\nhello\r\n");
    CHECK_CONTAINS(guessing.read_to_end(), "Too many wrong codes");
    CHECK(proxied_client(stage, "192.0.2.2").read_to_end().starts_with("Too many wrong codes"));

    Socket flooding = proxied_client(stage, "192.0.2.3");
    flooding.send(std::string(8000, 'x'));
    CHECK_CONTAINS(flooding.read_to_end(), "too much input");

    Socket unannounced(stage.port());
    unannounced.send("h");
    CHECK(unannounced.read_to_end().empty());

    Socket player = proxied_client(stage, "192.0.2.4");
    player.send("\xFF\xFB\x1F" + stage.link_code() + "\r\nopen door\r\n");
    REQUIRE(player.read_through("The bolt slides back."));
    CHECK(stage.device().play_until(1) == Sequences{1});
    CHECK(stage.source().output().find("192.0.2.") == std::string::npos);
}

TEST_CASE("a PROXY header from a stranger changes nothing") {
    TerminalStage stage("telnet", Run::alone, {{"limits", JsonObject{{"perAddress", 1}}}});
    Socket first = proxied_client(stage, "192.0.2.1");
    REQUIRE(first.read_through("unknown, used or expired"));
    CHECK_CONTAINS(proxied_client(stage, "192.0.2.2").read_to_end(), "busy");
}

}  // namespace
}  // namespace reality::test
