#include <set>

#include <unistd.h>

#include "reality/bridge/api/service.hpp"
#include "reality/bridge/http/server.hpp"
#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/program/daemon.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality {
namespace {

std::vector<Directory> tenant_directories(const Arguments& arguments) {
    std::vector<Directory> directories;
    for (const std::string& path : arguments.list("--tenants")) directories.emplace_back(path);
    if (directories.empty()) directories.emplace_back(arguments.text("--dir"));
    return directories;
}

std::vector<Settings> read_tenants(const std::vector<Directory>& directories) {
    std::vector<Settings> tenants;
    std::set<std::string> ids;
    for (const Directory& directory : directories) {
        const Settings& settings = tenants.emplace_back(directory.read_settings());
        if (!ids.emplace(settings.tenant()).second) {
            throw Error(directory.file(Directory::config_name) +
                        ": tenantId: " + in_quotes(settings.tenant()) + " is another directory's too");
        }
    }
    return tenants;
}

ServiceOptions service_options(const Arguments& arguments) {
    std::vector<std::string> proxies = arguments.list("--trust-proxy");
    if (arguments.find("--trust-proxy") == "true") proxies = {"127.0.0.1", "::1"};
    return {.proxies = TrustedProxies(proxies), .tenant_header = arguments.has("--tenant-header")};
}

void announce_listening(const std::vector<Settings>& tenants, const std::string& host, std::uint16_t port,
                        std::string_view store) {
    std::vector<std::string_view> ids;
    ids.reserve(tenants.size());
    for (const Settings& settings : tenants) ids.push_back(settings.tenant());
    const std::string url_host = host.find(':') == std::string::npos ? host : "[" + host + "]";
    print_line(compact_json(JsonObject{{"event", "bridge.listening"},
                                       {"url", "http://" + url_host + ":" + std::to_string(port) + "/"},
                                       {"game", tenants.front().manifest.game_id},
                                       {"tenants", join(ids, ",")},
                                       {"store", store},
                                       {"pid", ::getpid()}}));
}

int run_start(const Arguments& arguments) {
    const std::string& host = arguments.text("--host");
    const auto port = static_cast<std::uint16_t>(arguments.integer("--port", 0, UINT16_MAX));
    ServiceOptions options = service_options(arguments);
    const std::vector<Directory> directories = tenant_directories(arguments);
    const std::vector<Settings> tenants = read_tenants(directories);
    std::vector<FileLock> claims;
    claims.reserve(directories.size());
    for (const Directory& directory : directories) claims.push_back(claim_directory(directory));

    auto database = sqlite::open_database(store_path(arguments, directories.front(), tenants.front()));
    const Limits& limits = tenants.front().limits;
    Server server(
        {host, port, static_cast<std::size_t>(limits.header_bytes), limits.request_ms, limits.idle_ms});
    Log log(server, stdout_log_sink(), ::isatty(STDOUT_FILENO) == 1);
    Store store(std::move(database), server);
    Runtime runtime{.loop = server, .store = store, .log = log};
    Service service(runtime, tenants, std::move(options));

    for (const Directory& directory : directories) publish_address(directory, host, server.port());
    announce_listening(tenants, host, server.port(), store.kind());
    for (std::size_t i = 0; i < tenants.size(); ++i) {
        for (const std::string& warning : directory_warnings(directories[i], tenants[i]))
            log.warning("config.warning", {{"message", warning}});
    }

    const auto on_stop = [&](std::string_view signal) {
        log.info("bridge.stopping", {{"signal", signal}});
        runtime.hub.close();
    };
    server.run(service, on_stop, [&] { return store.is_idle(); });
    store.stop();
    return exit_done;
}

}  // namespace

Command start_command() {
    return {.name = "start",
            .summary = "Run the daemon until SIGINT or SIGTERM (also called serve)",
            .examples = {"reality-bridge start",
                         "reality-bridge start --dir=/var/lib/bridge --port=8787 --trust-proxy"},
            .options = {directory_option(),
                        {"--host", "ADDRESS", "Where to listen", "127.0.0.1"},
                        {"--port", "N", "0 takes a free port", "8787"},
                        store_option(),
                        {"--tenants", "DIR,DIR", "Serve several directories; the first names the store"},
                        {"--tenant-header", "", "Let X-Web-Scumm-Tenant choose the tenant"},
                        {.name = "--trust-proxy",
                         .help = "Believe X-Forwarded-For from loopback, or from =ADDRESS,NETWORK/BITS",
                         .takes_optional_value = true}},
            .run = run_start,
            .aliases = {"serve"}};
}

}  // namespace reality
