#include <csignal>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tests/connectors/terminal/stage.hpp"

namespace reality::test {
namespace {

using Running = TerminalStage::Run;

std::string make_ssh_key(const TempDir& files, const std::string& name, const Words& kind = {"-ted25519"}) {
    Words command{"ssh-keygen", "-q", "-N", "", "-f", files / name};
    command.insert(command.end(), kind.begin(), kind.end());
    REQUIRE(run(command).exit_code == 0);
    return files / name;
}

std::string ssh_failure(const std::unique_ptr<TerminalClient>& client) {
    CHECK(client->process().wait() == 255);
    return client->process().errors();
}

TEST_CASE("ssh reaches a save and its host key and resume word outlive a crash") {
    const Running running = GENERATE(Running::supervised, Running::alone);
    TerminalStage stage("ssh", running);
    auto client = stage.ssh(stage.link_code());
    client->expect("North Tower");
    const std::string word = client->resume_word();
    CHECK(client->enter("open dx\x7Foor", "back.") == "open dx\b \boor\r\nThe bolt slides back.");
    client->enter("cat logs/day1.txt", "The lamp is out.");
    client->process().write_input("\x04");
    CHECK(client->process().wait() == 0);
    CHECK((running == Running::alone ? stage.files.mode("ssh.host-key")
                                     : stage.bridge.files().mode("tower.host-key")) == 0600);

    stage.crash_and_restart();
    client = stage.ssh(word, {"-T"});
    client->process().write_input("open door\nopen door\n");
    client->process().close_input();
    CHECK(client->process().wait() == 0);
    CHECK(client->process().output().find("open door") == std::string::npos);
    CHECK(stage.device().play_until(3) == Sequences{1, 2, 3});
    CHECK(stage.device().door_openings() == 3);
}

TEST_CASE("a listed key logs in and unknown keys cost no try") {
    TerminalStage stage("ssh", Running::alone);
    const std::string listed = make_ssh_key(stage.files, "listed");
    const JsonObject entry{{"key", stage.files.read("listed.pub")}, {"playerId", stage.device().player().id}};
    stage.start_source({{"keys", JsonArray{entry}}, {"limits", JsonObject{{"triesPerAddress", 1}}}});
    Words flags{"-tt"};
    for (int i = 0; i < 8; ++i)
        flags.push_back("-i" + make_ssh_key(stage.files, "other" + std::to_string(i)));

    stage.ssh(stage.link_code(), flags)->enter("open door", "The bolt slides back.");
    flags.push_back("-i" + listed);
    stage.ssh("wrong", flags)->enter("open door", "The bolt slides back.");
    CHECK(stage.device().play_until(2) == Sequences{1, 2});

    CHECK_CONTAINS(ssh_failure(stage.ssh("AAAAAAAA")), "unknown, used or expired");
    CHECK_CONTAINS(ssh_failure(stage.ssh(stage.link_code())), "Too many wrong codes");
}

TEST_CASE("ssh looks at 64 keys of one connection and no more") {
    TerminalStage stage("ssh", Running::alone);
    const std::string listed = make_ssh_key(stage.files, "listed");
    const JsonObject entry{{"key", stage.files.read("listed.pub")}, {"playerId", stage.device().player().id}};
    stage.start_source({{"keys", JsonArray{entry}}});
    Words flags{"-tt"};
    for (int i = 0; i < 64; ++i)
        flags.push_back("-i" + make_ssh_key(stage.files, "other" + std::to_string(i)));
    flags.push_back("-i" + listed);
    CHECK_CONTAINS(ssh_failure(stage.ssh("AAAAAAAA", flags)), "unknown, used or expired");

    flags.erase(flags.begin() + 1);
    stage.ssh("AAAAAAAA", flags)->enter("open door", "The bolt slides back.");
}

TEST_CASE("ssh offers no exec or subsystem or forwarding") {
    TerminalStage stage("ssh", Running::alone, {{"limits", JsonObject{{"perAddress", 20}}}});
    const std::string word = stage.ssh(stage.link_code())->resume_word();
    const std::string own_bridge = "127.0.0.1:" + std::to_string(stage.bridge.port());

    CHECK_CONTAINS(ssh_failure(stage.ssh(word, {}, {"touch", stage.files / "ran"})), "exec request failed");
    CHECK_FALSE(stage.files.exists("ran"));
    CHECK_CONTAINS(ssh_failure(stage.ssh(word, {"-s"}, {"sftp"})), "subsystem request failed");
    CHECK_CONTAINS(ssh_failure(stage.ssh(word, {"-W", own_bridge})), "stdio forwarding failed");
    CHECK_CONTAINS(ssh_failure(stage.ssh(word, {"-oExitOnForwardFailure=yes", "-R", "0:" + own_bridge})),
                   "remote port forwarding failed");
    stage.ssh(word)->enter("cat " + stage.files / "token", "No such file");
}

TEST_CASE("ssh drops stalled and flooding clients and serves the others") {
    TerminalStage stage("ssh", Running::alone, {{"limits", JsonObject{{"perAddress", 20}}}});
    Socket stalled(stage.port());
    REQUIRE(stalled.read_through("SSH-2.0-"));
    Socket confused(stage.port());
    confused.send("SSH-2.0-x\r\n" + std::string(64, 'x'));
    confused.read_to_end();

    const auto player = stage.ssh(stage.link_code());
    const auto flooding = stage.ssh(player->resume_word());
    flooding->expect("tower> ");
    flooding->process().write_input(std::string(1 << 20, 'x'));
    stage.source().wait_for_line("too-fast");
    player->enter("open door", "The bolt slides back.");

    stage.source().signal(SIGTERM);
    player->expect("shutting down");
    CHECK(stage.source().wait() == 0);

    stage.start_source({{"limits", JsonObject{{"pairMs", 50}}}});
    Socket(stage.port()).read_to_end();
    stage.source().wait_for_line("pairing-time");
}

TEST_CASE("ssh behind a proxy counts each client on its own") {
    TerminalStage stage(
        "ssh", Running::alone,
        {{"trustProxy", JsonArray{"127.0.0.0/8"}}, {"limits", JsonObject{{"perAddress", 1}}}});
    const std::string proxy = stage.files.write("proxy.sh", R"(exec 3<>"/dev/tcp/127.0.0.1/$2"
printf 'PROXY TCP4 %s 127.0.0.1 50000 22\r\n' "$1" >&3
cat <&3 &
exec cat >&3
)");
    const auto from = [&](const std::string& address) {
        return stage.ssh(stage.link_code(), {"-tt", "-oProxyCommand=bash " + proxy + " " + address + " %p"});
    };
    const auto first = from("192.0.2.1");
    first->expect("tower> ");
    CHECK_CONTAINS(ssh_failure(from("192.0.2.1")), "busy");
    from("192.0.2.2")->enter("open door", "The bolt slides back.");
    CHECK(stage.device().play_until(1) == Sequences{1});
}

TEST_CASE("ssh says at the password prompt that the bridge is away") {
    TerminalStage stage("ssh", Running::alone, {{"waitMs", 50}});
    const std::string code = stage.link_code();
    stage.bridge.daemon().kill();
    CHECK_CONTAINS(ssh_failure(stage.ssh(code)), "cannot be reached");
}

TEST_CASE("an operator's own host key is served as it is") {
    TerminalStage stage("ssh", Running::alone);
    make_ssh_key(stage.files, "own", GENERATE(Words{"-tecdsa"}, Words{"-trsa", "-b2048", "-mPEM"}));
    stage.files.write("known_hosts", "tower " + stage.files.read("own.pub"));
    stage.start_source({{"hostKeyFile", "own"}});
    stage.ssh(stage.link_code())->expect("tower> ");
}

TEST_CASE("wrong terminal options are named before the bridge is called") {
    const TempDir files;
    files.write("broken", "not a key");
    const auto refusal = [&](std::string_view options) {
        const JsonObject config{
            {"bridge",
             JsonObject{{"url", "http://127.0.0.1:" + std::to_string(free_port())}, {"token", "t"}}},
            {"ssh", parse_json(options)}};
        const Finished done = run({program_path("reality-connector"), "ssh", "--config",
                                   files.write("c.json", exact_json(config))});
        CHECK(done.exit_code == 1);
        return done.errors;
    };
    CHECK_CONTAINS(refusal("{}"), "ssh.port");
    CHECK_CONTAINS(refusal(R"({"port": 0, "limits": {"idle": 1}})"), "idle");
    CHECK_CONTAINS(refusal(R"({"port": 0, "trustProxy": ["proxy"]})"), "trustProxy");
    CHECK_CONTAINS(refusal(R"({"port": 0, "keys": [{"key": "ssh-rsa AAAA", "playerId": "p-1"}]})"),
                   ".pub file");
    CHECK_CONTAINS(refusal(R"({"port": 0, "hostKeyFile": "broken"})"), "expected a private key");
    CHECK(files.read("broken") == "not a key");
}

}  // namespace
}  // namespace reality::test
