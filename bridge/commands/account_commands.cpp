#include <thread>

#include "reality/bridge/commands/columns.hpp"
#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/daemon.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/connectors/kit/contract/connection.hpp"

namespace reality::bridge {
namespace {

const std::string connections_path = "/v1/admin/connections";

const std::string& named_connector(const Arguments& arguments) {
    const std::string& name = arguments.text("NAME");
    if (!config::is_hook_name(name)) throw Error(in_quotes(name) + " is no connector's name");
    return name;
}

JsonArray connections_of(const config::Directory& directory, const std::string& connector) {
    JsonArray all;
    const std::string route = connections_path + "?limit=500&connector=" + connector + "&after=";
    std::string after;
    do {
        const Json page = call_bridge(directory, "GET", route + after);
        std::ranges::copy(page["connections"].as_array(), std::back_inserter(all));
        after = page["next"].text();
    } while (!after.empty());
    return all;
}

int run_login(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    JsonObject asked{{"connector", named_connector(arguments)}};
    if (!is_daemon_running(directory)) throw Error("the bridge must run for this; start it, and try again");
    if (const auto player = arguments.find("--player"))
        asked.set("playerId", player_id_of(directory, *player));
    Json connection = call_bridge(directory, "POST", connections_path, asked);
    const std::string path = connections_path + "/" + std::string(connection["id"].text());
    for (bool has_shown_code = false; connection["state"] != connection_states::connected;) {
        if (connection["state"] == connection_states::failed)
            throw Error(std::string(connection["problem"].text()));
        if (connection["state"] == connection_states::waiting && !std::exchange(has_shown_code, true)) {
            print_line("Open " + std::string(connection["url"].text()));
            print_line("Code: " + std::string(connection["code"].text()));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
        connection = call_bridge(directory, "GET", path);
    }
    print_done("connected " + std::string(connection["account"].text()) +
               (connection.find("player") ? ", for " + std::string(connection["player"].text()) : ""));
    return exit_done;
}

int run_accounts(const Arguments& arguments) {
    std::vector<Cells> rows{{"id", "state", "account", "player", "problem"}};
    for (const Json& connection :
         connections_of(config::Directory(arguments.text("--dir")), named_connector(arguments))) {
        Cells cells;
        for (const std::string& key : rows.front())
            cells.emplace_back(connection.find(key) ? connection[key].text() : "-");
        rows.push_back(std::move(cells));
    }
    rows.size() > 1 ? print_columns(rows)
                    : print_line("No account yet; see `reality-bridge connector login --help`.");
    return exit_done;
}

int run_logout(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    const std::string& wanted = arguments.text("ACCOUNT");
    for (const Json& connection : connections_of(directory, named_connector(arguments))) {
        const bool is_named = equals_ignoring_case(connection["account"].text(), wanted) &&
                              connection["state"] != connection_states::ending;
        if (!is_named && connection["id"] != wanted) continue;
        call_bridge(directory, "DELETE", connections_path + "/" + std::string(connection["id"].text()));
        print_done("ended the connection " + std::string(connection["id"].text()));
        return exit_done;
    }
    throw Error("no account " + in_quotes(wanted) +
                " is connected; `reality-bridge connector accounts` lists them");
}

}  // namespace

std::vector<Command> account_commands() {
    const Option connector{.name = "NAME", .help = "A connector of the type twitch-live", .required = true};
    return {{.name = "login",
             .summary = "Connect an account: show a code and where to enter it, and wait",
             .examples = {"reality-bridge connector login twitch --player=studio"},
             .options = {connector, directory_option(), {"--player", "PLAYER", "Whose game gets its events"}},
             .run = run_login},
            {.name = "accounts",
             .summary = "List the connected accounts, and what is wrong with each",
             .examples = {"reality-bridge connector accounts twitch"},
             .options = {connector, directory_option()},
             .run = run_accounts},
            {.name = "logout",
             .summary = "End an account's connection, and revoke its token",
             .examples = {"reality-bridge connector logout twitch c-0123456789abcdef"},
             .options = {connector,
                         {.name = "ACCOUNT", .help = "Its name, or the connection's id", .required = true},
                         directory_option()},
             .run = run_logout}};
}

}  // namespace reality::bridge
