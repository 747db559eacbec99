#include "reality/bridge/program/daemon.hpp"

#include <httplib.h>

#include "reality/codec/error.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

namespace reality {
namespace {

constexpr std::string_view lock_name = "daemon.lock";
constexpr std::string_view address_name = "daemon.json";

}  // namespace

// The lock proves that the address is current: a dead daemon's port may be anyone's, and must not get the
// token.
bool is_daemon_running(const Directory& directory) {
    return directory.has(address_name) && !FileLock::try_take(directory.file(lock_name));
}

FileLock claim_directory(const Directory& directory) {
    auto lock = FileLock::try_take(directory.file(lock_name));
    if (!lock) throw Error(directory.path() + ": another bridge is already running on this directory");
    native_file_system().remove(directory.file(address_name));
    return std::move(*lock);
}

void publish_address(const Directory& directory, const std::string& host, std::uint16_t port) {
    directory.write_secret(address_name,
                           compact_json(JsonObject{{"host", host}, {"port", port}, {"pid", ::getpid()}}));
}

Json call_daemon(const Directory& directory, std::string_view method, const std::string& path,
                 const Json& body) {
    const Settings settings = directory.read_settings();
    if (!is_daemon_running(directory)) {
        throw Error(directory.path() +
                    ": no bridge is running on this directory; run `reality-bridge start` first");
    }
    const Json address = read_json_file(directory.file(address_name), 4096);
    httplib::Client client(std::string(address["host"].text()),
                           static_cast<int>(address["port"].integer().value_or(0)));
    client.set_read_timeout(30);

    httplib::Request request;
    request.method = method;
    request.path = path;
    if (!body.is_null()) request.body = compact_json(body);
    request.headers = {{"Authorization", "Bearer " + directory.read_admin_token()},
                       {"X-Web-Scumm-Tenant", std::string(settings.tenant())}};
    if (!settings.hosts.empty()) request.headers.emplace("Host", settings.hosts.front());

    const httplib::Result result = client.send(request);
    if (!result)
        throw Error("the bridge of " + directory.path() +
                    " does not answer: " + httplib::to_string(result.error()));
    Json answer = try_parse_json(result->body).value_or(Json());
    if (result->status / 100 == 2) return answer;
    throw Error(std::string(answer["message"].text()) + " (" + std::to_string(result->status) + " " +
                std::string(answer["error"].text()) + ")");
}

}  // namespace reality
