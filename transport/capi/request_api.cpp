#include "reality/transport/capi/boundary.hpp"
#include "reality/transport/client/connection_request.hpp"
#include "reality/transport/client/system_http.hpp"

using namespace reality;
using namespace reality::capi;

struct reality_request {
    template <typename Start>
    reality_request(const char* link, Start start) : machine(start(http, link_argument(link))) {}

    SystemHttp http;
    std::variant<SenderRequest, ConnectionRequest> machine;

    // What the host was last given.
    reality_link_code code{};
    reality_sender sender{};
    reality_connection connection{};
};

namespace {

template <typename Machine>
const Machine& machine_of(reality_request* request) {
    const Machine* machine = std::get_if<Machine>(&required(request, "request")->machine);
    if (!machine) throw Error("request: asked for something else");
    return *machine;
}

const SenderRequest& finished(reality_request* request) {
    const auto& machine = machine_of<SenderRequest>(request);
    if (machine.status() != RequestStatus::done) throw Error("there is no result until the request is done");
    return machine;
}

}  // namespace

reality_request* reality_request_create_link_code(const char* link) {
    return guarded_pointer([&] {
        return new reality_request(
            link, [](Http& http, const Link& record) { return SenderRequest::link_code(http, record); });
    });
}

reality_request* reality_request_create_list_senders(const char* link) {
    return guarded_pointer([&] {
        return new reality_request(
            link, [](Http& http, const Link& record) { return SenderRequest::list(http, record); });
    });
}

reality_request* reality_request_create_drop_sender(const char* link, const char* sender_id) {
    return guarded_pointer([&] {
        return new reality_request(link, [&](Http& http, const Link& record) {
            return SenderRequest::drop(http, record, required(sender_id, "sender_id"));
        });
    });
}

reality_request* reality_request_create_connect(const char* link, const char* connector) {
    return guarded_pointer([&] {
        return new reality_request(link, [&](Http& http, const Link& record) {
            return ConnectionRequest::connect(http, record, required(connector, "connector"));
        });
    });
}

reality_request* reality_request_create_list_connections(const char* link) {
    return guarded_pointer([&] {
        return new reality_request(
            link, [](Http& http, const Link& record) { return ConnectionRequest::list(http, record); });
    });
}

reality_request* reality_request_create_end_connection(const char* link, const char* connection_id) {
    return guarded_pointer([&] {
        return new reality_request(link, [&](Http& http, const Link& record) {
            return ConnectionRequest::end(http, record, required(connection_id, "connection_id"));
        });
    });
}

void reality_request_destroy(reality_request* request) {
    delete request;
}

int32_t reality_request_update(reality_request* request) {
    const auto update = [](auto& machine) {
        machine.update(Moment::now());
        if (machine.status() == RequestStatus::failed) throw Error(machine.problem());
        return machine.status() == RequestStatus::done ? REALITY_REQUEST_DONE : REALITY_REQUEST_PENDING;
    };
    return guarded_or<int32_t>(REALITY_FAILED,
                               [&] { return std::visit(update, required(request, "request")->machine); });
}

const reality_link_code* reality_request_link_code(reality_request* request) {
    return guarded_pointer([&]() -> const reality_link_code* {
        const LinkCode& code = finished(request).code();
        if (code.code.empty()) throw Error("request: did not ask for a link code");
        request->code = {.expires_at_ms = code.expires_at_ms, .code = code.code.c_str()};
        return &request->code;
    });
}

const reality_sender* reality_request_sender(reality_request* request, int32_t index) {
    return guarded_pointer([&]() -> const reality_sender* {
        const auto& senders = finished(request).senders();
        if (index < 0 || index >= std::ssize(senders)) return nullptr;
        const LinkedSender& sender = senders[static_cast<std::size_t>(index)];
        request->sender = {.linked_at_ms = sender.linked_at_ms,
                           .expires_at_ms = sender.expires_at_ms.value_or(0),
                           .id = sender.id.c_str(),
                           .connector = sender.connector.c_str()};
        return &request->sender;
    });
}

const reality_connection* reality_request_connection(reality_request* request, int32_t index) {
    return guarded_pointer([&]() -> const reality_connection* {
        const auto& connections = machine_of<ConnectionRequest>(request).connections();
        if (index < 0 || index >= std::ssize(connections)) return nullptr;
        const AccountConnection& connection = connections[static_cast<std::size_t>(index)];
        request->connection = {.expires_at_ms = connection.expires_at_ms,
                               .state = static_cast<int64_t>(connection.state),
                               .id = connection.id.c_str(),
                               .connector = connection.connector.c_str(),
                               .account = connection.account.c_str(),
                               .code = connection.code.c_str(),
                               .url = connection.url.c_str(),
                               .problem = connection.problem.c_str()};
        return &request->connection;
    });
}
