#include <set>

#include <unistd.h>

#include "reality/bridge/api/service.hpp"
#include "reality/bridge/cluster/shared_settings.hpp"
#include "reality/bridge/commands/backup_commands.hpp"
#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/daemon.hpp"
#include "reality/bridge/commands/daemon_process.hpp"
#include "reality/bridge/commands/listening.hpp"
#include "reality/bridge/commands/served_stores.hpp"
#include "reality/bridge/commands/source_check.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::bridge {
namespace {

std::vector<TenantSetup> read_tenants(const Arguments& arguments) {
    std::vector<std::string> paths = arguments.list("--tenants");
    if (paths.empty()) paths.push_back(arguments.text("--dir"));
    std::vector<TenantSetup> tenants;
    std::set<std::string> ids;
    for (const std::string& path : paths) {
        const TenantSetup& tenant = tenants.emplace_back(read_tenant(config::Directory(path)));
        if (!ids.emplace(tenant.settings.tenant()).second) {
            throw Error(tenant.directory.file(config::Directory::config_name) +
                        ": tenantId: " + in_quotes(tenant.settings.tenant()) + " is another directory's too");
        }
    }
    return tenants;
}

std::vector<std::string> private_files(const StoreChoice& store, const net::ServerOptions& server) {
    std::vector<std::string> files;
    if (!server.tls_key_path.empty()) files.push_back(server.tls_key_path);
    for (const ReferenceStore& foreign : store.foreign) files.push_back(foreign.path);
    if (!store.is_postgres()) files.push_back(store.name);
    if (const auto home = environment_variable("HOME"); home && store.is_postgres()) {
        for (const char* name : {"/.pgpass", "/.pg_service.conf", "/.postgresql"})
            files.push_back(*home + name);
    }
    return files;
}

ServiceOptions service_options(const Arguments& arguments) {
    std::vector<std::string> proxies = arguments.list("--trust-proxy");
    if (arguments.find("--trust-proxy") == "true") proxies = {"127.0.0.1", "::1"};
    return {.proxies = net::TrustedProxies(proxies),
            .tenant_header = arguments.has("--tenant-header"),
            .hosting = {.source_runner = connector_program()}};
}

void announce_listening(const std::vector<TenantSetup>& tenants, const std::string& url,
                        std::string_view store) {
    std::vector<std::string_view> ids;
    ids.reserve(tenants.size());
    for (const TenantSetup& tenant : tenants) ids.push_back(tenant.settings.tenant());
    print_line(compact_json(JsonObject{{"event", "bridge.listening"},
                                       {"url", url},
                                       {"game", tenants.front().settings.manifest.game_id},
                                       {"tenants", join(ids, ",")},
                                       {"store", store},
                                       {"pid", ::getpid()}}));
}

void log_warnings(Log& log, const HostedTenant& tenant) {
    for (const std::string& warning :
         directory_warnings(tenant.directory, tenant.settings(), tenant.connectors()))
        log.warning("config.warning", {{"message", warning}});
}

// Completes a rotation. Commands manage with the staged file, so a failure stops nothing.
void install_staged_secrets(Log& log, const HostedTenant& tenant) try {
    tenant.directory.install_staged_secrets(tenant.settings());
} catch (const Error& error) {
    log.warning("config.warning", {{"message", error.what()}});
}

int run_start(const Arguments& arguments) {
    ServiceOptions options = service_options(arguments);
    std::vector<TenantSetup> tenants = read_tenants(arguments);
    std::vector<FileLock> claims;
    claims.reserve(tenants.size());
    for (const TenantSetup& tenant : tenants) claims.push_back(claim_directory(tenant.directory));

    // Bound first, so that clients queue and are not refused while the store opens.
    DaemonProcess process(server_options(arguments, tenants.front().settings.limits));
    net::Server& server = process.server;
    const Addresses addresses = open_ports(server, arguments, process.manager.sockets());
    const StoreChoice chosen = chosen_store(arguments, tenants.front().directory, tenants.front().settings);
    options.hosting.private_files = private_files(chosen, server.options());
    auto [database, notes] = open_served_store(chosen, tenants.front().directory, postgres::Role::instance,
                                               arguments.has("--new-store"));
    for (std::string& note : renumber_if_restored(arguments, *database)) notes.push_back(std::move(note));
    for (TenantSetup& tenant : tenants) {
        if (agree_on_settings(*database, tenant.directory, tenant.settings))
            tenant = read_tenant(tenant.directory);
    }
    Log log(server, stdout_log_sink(), ::isatty(STDOUT_FILENO) == 1);
    server.log_to([&](bool is_error, std::string_view event, const JsonObject& members) {
        log.write(is_error ? LogLevel::error : LogLevel::info, event, members);
    });
    Store store(std::move(database), server);
    Supervisor supervisor(server, log);
    Runtime runtime{.loop = server, .store = store, .log = log, .supervisor = supervisor};
    options.hosting.local_url = http_url(addresses.local_host, addresses.local_port);
    options.hosting.on_reloaded = [&](const HostedTenant& tenant) {
        install_staged_secrets(log, tenant);
        log_warnings(log, tenant);
    };
    Service service(runtime, tenants, std::move(options));
    for (const HostedTenant& tenant : service.tenants()) install_staged_secrets(log, tenant);

    for (const TenantSetup& tenant : tenants)
        publish_address(tenant.directory, tenants.front().directory, addresses.local_host,
                        addresses.local_port);
    announce_listening(tenants, addresses.url, store.kind());
    for (const std::string& note : notes) log.warning("store.note", {{"message", note}});
    service.start();
    process.on_reload = [&] { service.reload_all(); };

    // Daily, because tokens near their end while the daemon runs.
    std::unique_ptr<net::Timer> reminder;
    reminder = server.make_timer([&] {
        for (const HostedTenant& tenant : service.tenants()) log_warnings(log, tenant);
        reminder->start(day_ms);
    });
    reminder->start(0);

    const auto begin_stop = [&](std::string_view signal) {
        log.info("bridge.stopping", {{"signal", signal}});
        supervisor.stop();
    };
    // Sources go first, while they can still hand over what they hold.
    process.run(service, {.begin = begin_stop,
                          .may_close = [&] { return supervisor.is_stopped(); },
                          .close = [&] { service.close(); },
                          .is_idle = [&] { return runtime.is_idle(); }});
    store.stop();
    store.flush();
    return exit_done;
}

}  // namespace

Command start_command() {
    Command start{
        .name = "start",
        .summary = "Run the daemon until SIGINT or SIGTERM (also called serve)",
        .examples = {"reality-bridge start",
                     "reality-bridge start --dir=/var/lib/bridge --port=8787 --trust-proxy"},
        .options = {directory_option(),
                    store_option(),
                    {"--new-store", "", "Begin with an empty store if the one served before has vanished"},
                    {"--tenants", "DIR,DIR", "Serve several directories; the first names the store"},
                    {"--tenant-header", "", "Let X-Web-Scumm-Tenant choose the tenant"},
                    {.name = "--trust-proxy",
                     .help = "Believe X-Forwarded-For from loopback, or from =ADDRESS,NETWORK/BITS",
                     .takes_optional_value = true}},
        .run = run_start,
        .aliases = {"serve"}};
    for (const auto& more : {after_restore_options(), listening_options()})
        start.options.insert(start.options.begin() + 1, more.begin(), more.end());
    return start;
}

}  // namespace reality::bridge
