#include <csignal>
#include <filesystem>

#include "reality/tests/support/process.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

std::vector<std::string> small_run(const TempDir& folder, const std::string& option) {
    // Under root, PostgreSQL runs as another user.
    std::filesystem::permissions(folder.path(), std::filesystem::perms::others_exec,
                                 std::filesystem::perm_options::add);
    return {program_path("reality-bench"),
            "--dir=" + folder.path(),
            "--players=100",
            "--stored=1234",
            "--streams=50",
            "--rounds=2",
            "--clients=8",
            "--postgres=" + source_path("scripts/postgres.sh"),
            "--idle-ms=50",
            "--backlog=40",
            "--solve=" + source_path("examples/lighthouse/game.json"),
            option};
}

std::string left_in(const TempDir& folder) {
    return run({"ls", "-A", folder.path()}).output;
}

}  // namespace

TEST_CASE("a small run measures every workload and leaves nothing behind") {
    const TempDir folder;
    const Finished bench = run(small_run(folder, "--round-ms=50"));
    INFO(bench.errors);
    REQUIRE(bench.exit_code == 0);
    for (const char* part : {"Stored 1,234 signals",
                             "| Redis XADD",
                             "| Redis XADD, pipelines of 100",
                             "| NATS JetStream",
                             "| nchan (memory only)",
                             "| Single proposals while all listen",
                             "| Accepted, signed, streamed and acknowledged",
                             "| The same from a webhook",
                             "times the signatures plus nchan",
                             "| 50 games fetch 40 each",
                             "| 50 streams catch up on 4 each",
                             "| status over and over",
                             "| Hook events with a cooldown",
                             "500 events on another instance: others wait",
                             "times as long as on SQLite",
                             "times Redis XADD; target at least 0.70",
                             "| One fdatasync",
                             "times fdatasync plus nchan",
                             "| Half the whole path's rate",
                             "No stall",
                             "% of the processors' time",
                             "times nchan's",
                             "The idle daemon",
                             "| 12,340 stored",
                             "Start-up time when grown",
                             "50 idle streams",
                             "| Hook events, 1,000 rules",
                             "| Durable save to MQTT message",
                             "Catching up 40 signals",
                             "| lighthouse x 10 | 30    | solved",
                             "not judged at this size",
                             "fsync on and synchronous_commit on",
                             "| pgbench",
                             "| Streamed and acknowledged",
                             "| Batches of 100",
                             "Database per signal",
                             "Memory per idle stream",
                             "50 idle streams, CPU",
                             "another instance, 1 at a time",
                             "times pgbench; target 1.0"}) {
        CHECK_CONTAINS(bench.output, part);
    }
    CHECK(left_in(folder).empty());
}

TEST_CASE("the client is measured alone with no Redis") {
    const TempDir folder;
    auto command = small_run(folder, "--only=client");
    command.push_back("--redis=" + folder / "absent");
    const Finished bench = run(command);
    INFO(bench.errors);
    REQUIRE(bench.exit_code == 0);
    CHECK_CONTAINS(bench.output, "Idle update");
    CHECK_CONTAINS(bench.output, "times the signature checks");
    CHECK(left_in(folder).empty());
    CHECK(run(small_run(folder, "--only=game")).exit_code == 2);
}

TEST_CASE("only the parts that are named are measured") {
    const TempDir folder;
    auto command = small_run(folder, "--only=memory,client");
    command.push_back("--nats=" + folder / "absent");
    const Finished bench = run(command);
    INFO(bench.errors);
    REQUIRE(bench.exit_code == 0);
    CHECK_CONTAINS(bench.output, "Bytes per idle stream");
    CHECK_CONTAINS(bench.output, "Idle update");
    CHECK(bench.output.find("Open loop") == std::string::npos);
}

TEST_CASE("an interrupted run leaves nothing behind") {
    const TempDir folder;
    for (const char* part : {"--only=bridge", "--only=postgres"}) {
        INFO(part);
        auto command = small_run(folder, "--round-ms=600000");
        command.emplace_back(part);
        Process bench(command);
        bench.wait_for_line("Stored");
        bench.signal(SIGINT);
        CHECK(bench.wait() == 1);
        CHECK_CONTAINS(bench.errors(), "interrupted");
        CHECK(left_in(folder).empty());
    }
}

TEST_CASE("a missing server is named") {
    const TempDir folder;
    const Finished bench = run(small_run(folder, "--redis=" + folder / "absent"));
    CHECK(bench.exit_code == 1);
    CHECK_CONTAINS(bench.errors, folder / "absent failed");
    CHECK(left_in(folder).empty());
}

}  // namespace reality::test
