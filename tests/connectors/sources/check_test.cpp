#include <list>

#include "reality/tests/connectors/sources/scripts.hpp"

namespace reality::test {
namespace {

Words check_command(const Words& flags, const Words& source) {
    return joined(joined(joined({program_path("reality-connector"), "check"}, flags), {"--"}), source);
}

Words flawed_source(const std::string& flaw) {
    return {"python3", source_path("tests/connectors/sources/flawed_source.py"), flaw};
}

TEST_CASE("the check fails a source for the one rule that it breaks") {
    const Words rules{"requests", "token",      "outage",  "pauses", "lost-answer",
                      "ids",      "checkpoint", "secrecy", "sigterm"};
    std::list<Process> checks;  // Side by side, since they mostly wait.
    for (const std::string& rule : rules)
        checks.emplace_back(check_command({"--wait=10"}, flawed_source(rule)));
    for (const std::string& rule : rules) {
        Process& check = checks.front();
        const int exit_code = check.wait();
        INFO(rule + "\n" + check.output() + check.errors());
        CHECK(exit_code == 1);
        CHECK(check.errors().starts_with("✖  " + rule + ": "));
        CHECK(split(trim(check.errors()), '\n').size() == 1);
        checks.pop_front();
    }
}

TEST_CASE("the check passes the three examples and a source with no flaw") {
    const TempDir files;
    files.write("letter.txt", "open sesame");
    const std::string book = files.write("book", "ada: hello\nbob: hello\n");
    const Words letterbox{program_path("reality-connector"), "exec", "--", example_path("letterbox.sh"),
                          files.path()};

    std::list<Process> checks;
    checks.emplace_back(check_command({}, letterbox));
    checks.emplace_back(check_command({}, {example_path("guestbook.py"), book}));
    checks.emplace_back(check_command({R"(--options={"everySeconds":1})"}, {example_path("chime")}));
    checks.emplace_back(check_command({}, flawed_source("none")));
    for (Process& check : checks) {
        const int exit_code = check.wait();
        INFO(check.output() + check.errors());
        CHECK(exit_code == 0);
        CHECK_CONTAINS(check.output(), "✔  lost-answer: ");
    }
}

TEST_CASE("the check says why it could judge nothing") {
    const Finished silent = run(check_command({"--wait=1"}, {"sleep", "100"}));
    CHECK(silent.exit_code == 1);
    CHECK_CONTAINS(silent.errors, "it handed over no event");
    CHECK_CONTAINS(silent.output, "outage: not tried");

    const Finished missing = run(check_command({}, {"./no-such-source", "--help"}));
    CHECK(missing.exit_code == 1);
    CHECK_CONTAINS(missing.output, R"(cannot run "./no-such-source")");

    CHECK(run(check_command({}, {})).exit_code == 2);
    CHECK(run(check_command({"--options=[]"}, {"true"})).exit_code == 2);
}

}  // namespace
}  // namespace reality::test
