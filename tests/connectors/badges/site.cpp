#include <httplib.h>

#include "reality/codec/json/write.hpp"
#include "reality/tests/connectors/badges/issuer.hpp"
#include "reality/tests/support/process.hpp"

namespace reality::test {

struct IssuerSite::State {
    struct Page {
        int status = 404;
        std::string body;
        std::string location;
    };

    std::unique_ptr<httplib::Server> server;
    std::string origin;
    int port = 0;
    std::mutex mutex;
    std::map<std::string, Page> pages;
    std::atomic<int> requests = 0;
    std::thread thread;
};

IssuerSite::IssuerSite(const std::string& address, const std::string& certificate_file,
                       const std::string& key_file)
    : state_(std::make_unique<State>()) {
    State& state = *state_;
    if (key_file.empty())
        state.server = std::make_unique<httplib::Server>();
    else
        state.server = std::make_unique<httplib::SSLServer>(certificate_file.c_str(), key_file.c_str());
    state.server->Get(".*", [&state](const httplib::Request& request, httplib::Response& response) {
        ++state.requests;
        const std::lock_guard lock(state.mutex);
        const State::Page& page = state.pages[request.path];
        response.status = page.status;
        response.set_content(page.body, "application/json");
        if (!page.location.empty()) response.set_header("Location", page.location);
    });
    state.port = state.server->bind_to_any_port(address);
    if (state.port <= 0) throw Error("cannot listen on " + address);
    state.origin = (key_file.empty() ? "http://" : "https://") + address + ":" + std::to_string(state.port);
    state.thread = std::thread([&state] { state.server->listen_after_bind(); });
    eventually([&] { return state.server->is_running(); });
}

IssuerSite::~IssuerSite() {
    state_->server->stop();
    state_->thread.join();
}

int IssuerSite::port() const {
    return state_->port;
}

std::string IssuerSite::url(std::string_view path) const {
    return state_->origin + std::string(path);
}

void IssuerSite::serve(const std::string& path, const Json& document, int status) {
    const std::lock_guard lock(state_->mutex);
    state_->pages[path] = {status, document.is_string() ? document.as_string() : compact_json(document)};
}

void IssuerSite::redirect(const std::string& path, const std::string& location) {
    const std::lock_guard lock(state_->mutex);
    state_->pages[path] = {302, "", location};
}

int IssuerSite::requests() const {
    return state_->requests;
}

}  // namespace reality::test
