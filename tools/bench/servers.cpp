#include "reality/tools/bench/servers.hpp"

#include <filesystem>

#include "reality/codec/error.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/files.hpp"

namespace reality::bench {

Json bench_manifest() {
    const Json signal = JsonObject{
        {"id", bench_signal}, {"source", bench_source}, {"availability", "optional"}, {"replay", "record"}};
    Json valued = signal;
    valued.as_object().set("id", bench_valued_signal);
    valued.as_object().set("values", parse_json(R"({"amount": {"type": "integer", "min": 1, "max": 1000}})"));
    return JsonObject{{"format", "web-scumm-reality-manifest"},
                      {"schema", 1},
                      {"gameId", bench_game},
                      {"signals", JsonArray{signal, valued}},
                      {"reports", JsonArray{Json(JsonObject{{"id", bench_report}})}}};
}

namespace {

/// The limits are still counted, so their cost is measured; they are only out of reach.
JsonObject lifted_limits() {
    JsonObject limits;
    for (const char* name :
         {"perMinutePerConnector", "pendingPerPlayer", "pendingPairings", "pairingsPerAddress",
          "anonymousPerMinute", "streamsPerPlayer", "streamsPerInstance", "reportsPerMinute"}) {
        limits.set(name, 1'000'000'000);
    }
    return limits;
}

}  // namespace

BridgeSetup::BridgeSetup(std::string program, const std::string& folder)
    : program_(std::move(program)), directory_(folder + "/bridge"), log_path_(folder + "/bridge.log") {
    const std::string manifest_path = folder + "/manifest.json";
    replace_file(manifest_path, compact_json(bench_manifest()), FileAccess::everyone);
    Child(command({"init", "--manifest=" + manifest_path, "--no-demo-webhooks"}), log_path_)
        .wait_for_success();
    set("limits", lifted_limits());
    token_ = grant({"--connector=bench", "--source=" + std::string(bench_source), "--pair"});
}

std::string BridgeSetup::grant(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), "grant");
    std::string token(trim(Child(command(std::move(flags)), log_path_ + ".grant").wait_for_success()));
    if (!is_made_of(token, "-_=")) throw Error("grant printed more than a token: " + in_quotes(token));
    return token;
}

BridgeSetup BridgeSetup::copy_to(const std::string& folder) const {
    BridgeSetup copy = *this;
    copy.directory_ = folder + "/bridge";
    copy.log_path_ = folder + "/bridge.log";
    std::filesystem::copy(directory_, copy.directory_, std::filesystem::copy_options::recursive);
    return copy;
}

void BridgeSetup::set(const std::string& name, Json value) const {
    const std::string path = directory_ + "/config.json";
    Json config = read_json_file(path, 1 << 20);
    config.as_object().set(name, std::move(value));
    replace_file(path, exact_json(config, 1), FileAccess::owner_only);
}

void BridgeSetup::write_secret(const std::string& name, std::string_view secret) const {
    replace_file(directory_ + "/" + name, secret, FileAccess::owner_only);
}

void BridgeSetup::use_postgres(const std::string& url) {
    store_kind_ = "postgres";
    set("store", url);
}

std::string BridgeSetup::operator_token() const {
    return std::string(trim(read_text_file(directory_ + "/admin-token", 1024)));
}

std::vector<std::string> BridgeSetup::command(std::vector<std::string> words) const {
    words.insert(words.begin(), program_);
    words.push_back("--dir=" + directory_);
    return words;
}

RunningServer::RunningServer(const BridgeSetup& bridge)
    : process_(bridge.command({"start", "--host=127.0.0.1", "--port=0"}), bridge.log_path()) {
    const Json ready = parse_json(process_.wait_for_line("\"bridge.listening\""));
    if (ready["store"].text() != bridge.store_kind())
        throw Error("the bridge is not on " + std::string(bridge.store_kind()) + ": " + compact_json(ready));
    const auto port = parse_integer(split(split(ready["url"].text(), ':').back(), '/').front());
    if (!port) throw Error("the bridge names no port in " + compact_json(ready));
    port_ = static_cast<int>(*port);
}

std::string version_of(const std::string& program, const std::string& folder, const std::string& option) {
    const std::string text = Child({program, option}, folder + "/version.log").wait_for_success();
    return std::string(trim(text.substr(0, text.find(" sha="))));
}

}  // namespace reality::bench
