#include <csignal>

#include "reality/platform/confinement/landlock.hpp"
#include "reality/platform/files.hpp"
#include "reality/tests/connectors/sources/sourced_bridge.hpp"

namespace reality::test {
namespace {

bool can_confine() {
    const auto why = process::why_unconfinable();
    if (why) WARN("skipped: " << *why);
    return !why;
}

int started_pid(TestBridge& bridge) {
    return static_cast<int>(parse_json(bridge.daemon().wait_for_line("source.started"))["pid"].as_number());
}

std::string environment_of(int pid) {
    return read_text_file("/proc/" + std::to_string(pid) + "/environ", 1 << 20);
}

/// A source that runs whatever the test writes for it, in the bridge's directory.
struct Puppet : SourcedBridge {
    int orders = 0;

    explicit Puppet(const char* type) {
        bridge.files().write("repo.secret", "hush-hush-hush-hush");
        bridge.files().write("notes.txt", "mine\n");
        bridge.stop();
        bridge.set_config(
            "connectors",
            JsonObject{{"probe", JsonObject{{"type", type},
                                            {"command", Json::array_of(joined(shell(R"(n=1; while :; do
                if [ -e "$0/order$n" ]; then sh "$0/order$n" >"$0/draft" 2>&1; mv "$0/draft" "$0/done$n"; n=$((n+1)); fi
                sleep 0.02; done)"),
                                                                              {elsewhere.path()}))}}},
                       {"repo", JsonObject{{"type", "github"}, {"secretFile", "repo.secret"}}}});
        bridge.start();
    }

    std::string obey(const std::string& script) {
        const std::string number = std::to_string(++orders);
        replace_file(elsewhere / ("order" + number), script, FileAccess::owner_only);
        REQUIRE(eventually([&] { return elsewhere.exists("done" + number); }));
        return elsewhere.read("done" + number);
    }
};

TEST_CASE("a source of ours cannot open the keys or the store or look into the daemon") {
    if (!can_confine()) return;
    std::string preloaded = program_path("../lib/libprobe.so");
#ifdef __SANITIZE_ADDRESS__
    // ASan must be loaded first, and the variable that waives this does not reach a source.
    preloaded.insert(0, "libasan.so.8 ");
#endif
    TestBridge bridge({.launcher = {"env", "LD_PRELOAD=" + preloaded}, .running = false});
    bridge.files().write("notes.txt", "mine");
    bridge.set_config("connectors", parse_json(R"({"a": {"type": "telnet", "port": 0}})"));
    bridge.start();
    const int pid = started_pid(bridge);
    bridge.daemon().wait_for_line("telnet.listening");
    ::kill(pid, SIGUSR1);
    for (const std::string name : {"root.key", "config.json", "reality.sqlite", "admin-token", "notes.txt",
                                   "/etc/hosts", "a new file", "environ", "mem", "cwd/root.key"}) {
        CHECK_CONTAINS(bridge.daemon().wait_for_line("probe: " + name + ": "),
                       name == "/etc/hosts" ? "opened" : "EACCES");
    }
}

TEST_CASE("a command is kept from the secrets and the store however it asks") {
    if (!can_confine()) return;
    Puppet test(GENERATE("exec", "program"));
    const std::string before = test.bridge.files().read("config.json");
    test.bridge.files().write(".config.json.swp", before);
    for (const std::string script :
         {"cat root.key", "cat config.json", "cat admin-token", "cat repo.secret", "cat reality.sqlite",
          "cat reality.sqlite-wal", "cat .config.json.swp", "cat \"$PWD/../${PWD##*/}/root.key\"",
          "echo >>config.json", "echo >daemon.json", "rm root.key", "mv root.key mine",
          "mv notes.txt config.json", "ln root.key hard", "ln -s root.key soft; cat soft",
          R"(mv "$PWD" "$PWD.moved")", "touch reality.sqlite-journal", "cat /proc/self/cwd/root.key"}) {
        INFO(script);
        CHECK_THAT(test.obey(script),
                   Catch::Contains("Permission denied") || Catch::Contains("cross-device"));
    }
    const std::string daemon = "/proc/" + std::to_string(test.bridge.daemon().pid());
    CHECK_CONTAINS(test.obey("wc -c " + daemon + "/environ"), "Permission denied");
    CHECK_CONTAINS(test.obey("cat " + daemon + "/cwd/root.key"), "Permission denied");
    CHECK(test.bridge.files().read("config.json") == before);

    // A command replaces config.json and adds a secret, while the source runs on.
    REQUIRE(test.bridge.command({"connector", "add", "github", "late", "--signal=hook.bell"}).exit_code == 0);
    CHECK_CONTAINS(test.obey("cat config.json"), "Permission denied");
    CHECK_CONTAINS(test.obey("cat late.secret"), "Permission denied");
    CHECK(test.bridge.daemon().output().find("source.stopped") == std::string::npos);
}

TEST_CASE("a command is kept from nothing else") {
    if (!can_confine()) return;
    Puppet test(GENERATE("exec", "program"));
    CHECK(test.obey("cat notes.txt") == "mine\n");
    replace_file(test.bridge.files() / "notes.txt", "replaced\n", FileAccess::owner_only);
    test.bridge.files().write("my-config.json", "later\n");
    CHECK(test.obey("cat notes.txt my-config.json") == "replaced\nlater\n");
    CHECK(test.obey(R"(set -e
        echo 1 >state.tmp; mv state.tmp state; echo 2 >>state; ln state twin; ln -s state link; cat link; rm twin link
        mkdir -p new/deep; echo 3 >new/deep/file; mv new/deep/file .; cat file; rm -r new file
        mkfifo pipe; (echo 4 >pipe &); cat pipe
        (umask 077; echo >private); stat -c %a private
        beside=$(mktemp -d "$PWD.XXXXXX"); echo 5 >"$beside/file"; cat "$beside/file"; rm -r "$beside"
        echo 6 >/dev/null
        python3 -c 'import tempfile; tempfile.TemporaryFile(dir=".").write(b"7")'
        cat missing 2>&1 || true)") == "1\n2\n3\n4\n600\n5\ncat: missing: No such file or directory\n");
    CHECK(test.bridge.files().read("state") == "1\n2\n");
}

TEST_CASE("a command that could read a file is started again when that becomes a secret") {
    if (!can_confine()) return;
    Puppet test("exec");
    const std::string secret = test.elsewhere.write("later.secret", "hush-hush-hush-hush");
    CHECK(test.obey("cat " + secret) == "hush-hush-hush-hush");
    JsonObject connectors = test.bridge.config()["connectors"].as_object();
    connectors.set("later", JsonObject{{"type", "github"}, {"secretFile", secret}});
    test.bridge.set_config("connectors", connectors);
    REQUIRE(test.bridge.command({"reload"}).exit_code == 0);
    test.bridge.daemon().wait_for_line("source.stopped");
    CHECK_CONTAINS(test.obey("cat " + secret), "Permission denied");
}

TEST_CASE("a source gets its own secret variables and no other's, also after a reload") {
    TestBridge bridge(
        {.launcher = {"env", "MAIL=mail-hush", "SENSOR=sensor-hush", "LATE=late-hush-hush-hush", "PIN=4"},
         .running = false});
    Json connectors = parse_json(R"({
        "mail": {"type": "email", "mode": "webhook", "webhook": {"port": 0, "secretEnv": "MAIL"}},
        "sensor": {"type": "program", "command": ["sleep", "100"], "options": {"passwordEnv": "SENSOR"}}})");
    bridge.set_config("connectors", connectors);
    bridge.start();
    const auto variables_of = [](int pid) {
        REQUIRE(eventually([&] { return environment_of(pid).find("REALITY_ENTRY") != std::string::npos; }));
        const std::string all = environment_of(pid);
        Words held;
        for (const char* setting : {"MAIL=mail", "SENSOR=sensor", "LATE=late", "PIN=4"}) {
            if (all.find(setting) != std::string::npos) held.emplace_back(setting);
        }
        return held;
    };
    CHECK(variables_of(started_pid(bridge)) == Words{"MAIL=mail"});
    CHECK(variables_of(started_pid(bridge)) == Words{"SENSOR=sensor", "LATE=late", "PIN=4"});

    connectors.as_object().set("late", JsonObject{{"type", "github"}, {"secretEnv", "LATE"}});
    bridge.set_config("connectors", connectors);
    REQUIRE(bridge.command({"reload"}).exit_code == 0);
    CHECK(variables_of(started_pid(bridge)) == Words{"SENSOR=sensor", "PIN=4"});
}

TEST_CASE("a source of ours starts again when a certificate that it names is replaced") {
    if (!can_confine()) return;
    SourcedBridge test;
    const std::string authorities = read_text_file("/etc/ssl/certs/ca-certificates.crt", 8 << 20);
    test.configure({{"type", "open-badge"},
                    {"port", 0},
                    {"issuers", JsonArray{"https://issuer.example/"}},
                    {"caFile", test.bridge.files().write("ca.pem", authorities)}});
    test.bridge.daemon().wait_for_line("open-badge.listening");
    replace_file(test.bridge.files() / "ca.pem", authorities, FileAccess::owner_only);
    CHECK_CONTAINS(test.bridge.daemon().wait_for_line("source.ended"), "ca.pem has been replaced");
    test.bridge.daemon().wait_for_line("open-badge.listening");
}

TEST_CASE("check says when the kernel cannot confine the sources") {
    const TestBridge bridge({.running = false});
    bridge.set_config("connectors", parse_json(R"({"a": {"type": "telnet", "port": 0}})"));
    const Words check{program_path("reality-bridge"), "check", "--dir=" + bridge.files().path()};
    const Words without_landlock{"strace", "-o", "/dev/null", "-e",
                                 "inject=landlock_create_ruleset:error=ENOSYS"};
    CHECK_CONTAINS(run(joined(without_landlock, check)).output, "the sources cannot be confined");
    if (can_confine()) CHECK(run(check).output.find("confined") == std::string::npos);
}

}  // namespace
}  // namespace reality::test
