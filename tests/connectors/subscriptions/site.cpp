#include "reality/tests/connectors/subscriptions/site.hpp"

#include <httplib.h>

#include "reality/tests/support/process.hpp"

namespace reality::test {

struct Site::State {
    std::unique_ptr<httplib::Server> server;
    std::string origin;
    std::mutex mutex;
    std::map<std::string, Page> pages;
    httplib::Headers last_headers;
    std::atomic<int> requests = 0;
    std::atomic<int> unchanged_answers = 0;
    std::jthread thread;

    void answer(const httplib::Request& request, httplib::Response& response) {
        const std::lock_guard lock(mutex);
        const Page page = pages.contains(request.path) ? pages.at(request.path) : Page{.status = 404};
        response.status = page.status;
        for (const auto& [name, value] : page.headers) {
            response.set_header(name, value);
            if ((name == "ETag" && request.get_header_value("If-None-Match") == value) ||
                (name == "Last-Modified" && request.get_header_value("If-Modified-Since") == value))
                response.status = 304;
        }
        if (response.status == 304) {
            ++unchanged_answers;
        } else {
            response.set_content(page.body, "text/plain");
        }
        last_headers = request.headers;
        ++requests;
    }
};

Site::Site(const TempDir* certificate) : state_(std::make_unique<State>()) {
    if (certificate) {
        state_->server = std::make_unique<httplib::SSLServer>((*certificate / "site.pem").c_str(),
                                                              (*certificate / "site.key").c_str());
    } else {
        state_->server = std::make_unique<httplib::Server>();
    }
    httplib::Server& server = *state_->server;
    server.Get(".*", [this](const httplib::Request& request, httplib::Response& response) {
        state_->answer(request, response);
    });
    state_->origin = (certificate ? "https://127.0.0.1:" : "http://127.0.0.1:") +
                     std::to_string(server.bind_to_any_port("127.0.0.1"));
    state_->thread = std::jthread([&server] { server.listen_after_bind(); });
    eventually([&] { return server.is_running(); });
}

Site::~Site() {
    state_->server->stop();
}

void Site::put(const std::string& path, Page page) {
    const std::lock_guard lock(state_->mutex);
    state_->pages[path] = std::move(page);
}

std::string Site::url(const std::string& path) const {
    return state_->origin + path;
}

int Site::requests() const {
    return state_->requests;
}

int Site::unchanged_answers() const {
    return state_->unchanged_answers;
}

std::string Site::last_header(const std::string& name) const {
    const std::lock_guard lock(state_->mutex);
    const auto found = state_->last_headers.find(name);
    return found == state_->last_headers.end() ? "" : found->second;
}

}  // namespace reality::test
