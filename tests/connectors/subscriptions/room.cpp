#include "reality/tests/connectors/subscriptions/room.hpp"

#include "reality/codec/json/write.hpp"

namespace reality::test {
namespace {

Words source_words(const std::string& type, const TempDir& files) {
    return {program_path("reality-connector"), type, "--config=" + files / "source.json"};
}

void write_source_file(const TempDir& files, const std::string& type, const Json& options,
                       const std::string& url) {
    const JsonObject bridge{{"url", url}, {"tokenFile", "bridge.token"}};
    files.write("source.json", exact_json(JsonObject{{"bridge", bridge}, {type, options}}));
}

}  // namespace

Room::Room(std::string type, std::string_view rules)
    : type_(std::move(type)),
      rules_(parse_json(rules.empty() ? R"([{"to": {"player": "room1"}, "signal": "hook.door"}])" : rules)) {}

void Room::configure(JsonObject entry) {
    entry.set("type", type_);
    entry.set("rules", rules_);
    bridge.stop();
    bridge.set_config("connectors", JsonObject{{type_, entry}});
    bridge.start();
}

void Room::supervise(JsonObject options) {
    configure(std::move(options));
}

void Room::run_alone(const JsonObject& options) {
    if (!source_) {
        configure({{"remote", true}});
        files.write("bridge.token", bridge.grant({"--connector=" + type_}));
    }
    write_source_file(files, type_, options, bridge.url());
    restart_source();
}

void Room::restart_source() {
    source_.reset();
    source_ = std::make_unique<Process>(source_words(type_, files));
}

void Room::check_openings(std::int64_t count) {
    const auto signals = [&] { return std::ssize(bridge.signals_of(device.player())); };
    const bool came = eventually([&] { return signals() >= count; });
    INFO(source().output() + source().errors());
    REQUIRE(came);
    device.play_until(count);
    CHECK(device.door_openings() == count);
    CHECK(signals() == count);
}

std::string refusal_of_options(const std::string& type, std::string_view options) {
    const TempDir files;
    files.write("bridge.token", "unused");
    write_source_file(files, type, parse_json(options), "http://127.0.0.1:" + std::to_string(free_port()));
    const Finished finished = run(source_words(type, files));
    CHECK(finished.exit_code == 1);
    return finished.errors;
}

void write_own_authority(const TempDir& files, const std::string& name, const std::string& address) {
    const Finished made = run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                               "/CN=" + name, "-addext", "subjectAltName=IP:" + address, "-keyout",
                               files / (name + ".key"), "-out", files / (name + ".pem")});
    INFO(made.errors);
    REQUIRE(made.exit_code == 0);
}

}  // namespace reality::test
