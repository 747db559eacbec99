#include "reality/tests/connectors/terminal/stage.hpp"

#include <sys/stat.h>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::test {
namespace {

constexpr std::string_view tower_terminal = R"({"prompt": "tower> ",
    "commands": [{"says": "open door", "reply": "The bolt slides back.", "signal": "hook.door"}],
    "files": {"/logs/day1.txt": "The lamp is out."}})";

// A supervised source's log line comes through the daemon's, perhaps as a quoted text.
int port_in(const std::string& line) {
    return std::stoi(line.substr(line.find_first_of("0123456789", line.find("port"))));
}

}  // namespace

std::string TerminalClient::expect(std::string_view part) {
    const auto find = [&] { return process_.output().find(part, seen_); };
    eventually([&] { return !process_.running() || find() != std::string::npos; });
    INFO("waiting for " << part << " in: " << process_.output() << process_.errors());
    REQUIRE(find() != std::string::npos);
    const std::size_t from = std::exchange(seen_, find() + part.size());
    return process_.output().substr(from, seen_ - from);
}

std::string TerminalClient::enter(const std::string& line, std::string_view expected) {
    process_.write_input(line + "\n");
    return expect(expected);
}

std::string TerminalClient::resume_word() {
    expect("30 minutes: ");
    return expect("tower> ").substr(0, 10);
}

TerminalStage::TerminalStage(std::string type, Run run, JsonObject options)
    : type_(std::move(type)), run_(run), options_(std::move(options)) {
    publish("North Tower");
    options_.set("port", 0);
    if (run_ == Run::supervised) {
        JsonObject entry = options_;
        entry.set("type", type_);
        entry.set("rules", parse_json(R"([{"words": ["xyzzy"], "signal": "hook.door"}])"));
        bridge.set_config("connectors", JsonObject{{"tower", entry}});
    } else {
        files.write("token", bridge.grant({"--connector=" + type_, "--source=hook", "--pair"}));
    }
    start_bridge();
    if (run_ == Run::alone) start_source(options_);
    device_.emplace(bridge, "keeper");
    ::chmod(files.write("askpass", "#!/bin/sh\necho \"$TERMINAL_PASSWORD\"\n").c_str(), 0700);
}

void TerminalStage::publish(const std::string& banner) const {
    Json section = parse_json(tower_terminal);
    section.as_object().set("banner", banner);
    Json manifest = parse_json(bridge.files().read("manifest.json"));
    manifest.as_object().set("connectors", JsonObject{{type_, section}});
    const Finished done =
        bridge.command({"manifest", "--from=" + files.write("manifest.json", exact_json(manifest))});
    INFO(done.errors);
    REQUIRE(done.exit_code == 0);
}

void TerminalStage::start_bridge() {
    bridge.start();
    if (run_ == Run::supervised) port_ = port_in(bridge.daemon().wait_for_line(type_ + ".listening"));
}

void TerminalStage::start_source(JsonObject options) {
    options_ = std::move(options);
    options_.set("port", 0);
    const JsonObject config{{"bridge", JsonObject{{"url", bridge.url()}, {"tokenFile", "token"}}},
                            {"gameId", bridge.config()["gameId"]},
                            {"limits", JsonObject{{"maxPerMinute", 60}}},
                            {type_, options_}};
    source_ = std::make_unique<Process>(Words{program_path("reality-connector"), type_, "--config",
                                              files.write("connector.json", exact_json(config))});
    port_ = port_in(source_->wait_for_line(type_ + ".listening"));
}

void TerminalStage::crash_and_restart() {
    if (source_) source_->kill();
    bridge.daemon().kill();
    start_bridge();
    if (run_ == Run::alone) start_source(options_);
}

std::string TerminalStage::link_code() const {
    return bridge.post("/v1/link-codes", JsonObject{}, device_->player().capability).text("code");
}

std::unique_ptr<TerminalClient> TerminalStage::telnet() const {
    return std::make_unique<TerminalClient>(Words{"telnet", "127.0.0.1", std::to_string(port_)});
}

// The first host key is recorded, and any other is then refused.
std::unique_ptr<TerminalClient> TerminalStage::ssh(const std::string& password, const Words& flags,
                                                   const Words& remote_command) const {
    Words command{"ssh",
                  "-F/dev/null",
                  "-p" + std::to_string(port_),
                  "-oHostKeyAlias=tower",
                  "-oStrictHostKeyChecking=accept-new",
                  "-oUserKnownHostsFile=" + files / "known_hosts",
                  "-oGlobalKnownHostsFile=/dev/null",
                  "-oIdentityAgent=none",
                  "-oIdentityFile=none"};
    command.insert(command.end(), flags.begin(), flags.end());
    command.emplace_back("anyone@127.0.0.1");
    command.insert(command.end(), remote_command.begin(), remote_command.end());
    return std::make_unique<TerminalClient>(
        command, Words{"SSH_ASKPASS=" + files / "askpass", "SSH_ASKPASS_REQUIRE=force",
                       "TERMINAL_PASSWORD=" + password});
}

}  // namespace reality::test
