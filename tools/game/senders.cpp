#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/hosting.hpp"
#include "reality/transport/client/connection_request.hpp"

namespace reality::game {
namespace {

template <typename Request>
Request finish(SystemHttp& http, const Link& link, Request request) {
    for (std::int64_t sleep_ms = 0; request.status() == RequestStatus::pending;
         sleep_ms = request.update(Moment::now()))
        http.wait(sleep_ms);
    if (request.status() == RequestStatus::failed) throw Error(link.bridge_url + ": " + request.problem());
    return request;
}

}  // namespace

int run_link_code(const Arguments& arguments) {
    const Link link = required_link(path_in(arguments, "--link"));
    SystemHttp http;
    print_line("Link code: " + finish(http, link, SenderRequest::link_code(http, link)).code().code);
    print_line("Send it to one of the game's connectors, from the account that is to join this player.");
    return exit_done;
}

int run_senders(const Arguments& arguments) {
    const Link link = required_link(path_in(arguments, "--link"));
    SystemHttp http;
    if (const auto id = arguments.find("--drop")) {
        finish(http, link, SenderRequest::drop(http, link, *id));
        print_done("Dropped the sender " + *id);
        return exit_done;
    }
    const SenderRequest listed = finish(http, link, SenderRequest::list(http, link));
    for (const LinkedSender& sender : listed.senders()) {
        JsonObject line{
            {"id", sender.id}, {"connector", sender.connector}, {"linkedAt", sender.linked_at_ms}};
        line.set_present("expiresAt", sender.expires_at_ms);
        print_line(compact_json(line));
    }
    if (listed.senders().empty())
        print_note(ClientLogLevel::info, "This player has no sender; reality-game link-code adds one.");
    return exit_done;
}

void print_login_code(const std::string& url, const std::string& code) {
    print_line("Open " + url);
    print_line("Code: " + code);
}

int run_connect(const Arguments& arguments) {
    const Link link = required_link(path_in(arguments, "--link"));
    SystemHttp http;
    ConnectionRequest request =
        ConnectionRequest::connect(http, link, arguments.text("CONNECTOR"), {.log = print_note});
    while (request.status() == RequestStatus::pending && request.connections().empty())
        http.wait(request.update(Moment::now()));
    if (request.status() == RequestStatus::pending)
        print_login_code(request.connections().front().url, request.connections().front().code);
    print_done("Connected " + finish(http, link, std::move(request)).connections().front().account);
    return exit_done;
}

int run_connections(const Arguments& arguments) {
    constexpr std::array state_names{"starting", "waiting", "connected", "failed"};
    const Link link = required_link(path_in(arguments, "--link"));
    SystemHttp http;
    if (const auto id = arguments.find("--end")) {
        finish(http, link, ConnectionRequest::end(http, link, *id));
        print_done("Ended the connection " + *id);
        return exit_done;
    }
    const ConnectionRequest listed = finish(http, link, ConnectionRequest::list(http, link));
    for (const AccountConnection& connection : listed.connections()) {
        JsonObject line{{"id", connection.id},
                        {"connector", connection.connector},
                        {"state", state_names.at(static_cast<std::size_t>(connection.state))}};
        if (!connection.account.empty()) line.set("account", connection.account);
        if (!connection.problem.empty()) line.set("problem", connection.problem);
        print_line(compact_json(line));
    }
    if (listed.connections().empty())
        print_note(ClientLogLevel::info, "This player has no connection; reality-game connect makes one.");
    return exit_done;
}

}  // namespace reality::game
