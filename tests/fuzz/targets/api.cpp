// What callers whom the daemon has let in send to its routes.
#include <array>
#include <set>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/service.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tests/fuzz/targets/disk.hpp"

namespace reality::fuzz {
namespace {

constexpr std::string_view served_player = "p-00000000000000aa";
constexpr std::string_view served_capability = "capability";

config::Settings served_settings() {
    const Json manifest = parse_json(R"({"format":"web-scumm-reality-manifest","schema":1,"gameId":"game",
        "signals":[{"id":"door","source":"hook","values":{"count":{"type":"integer"},"who":{"type":"text"}}}],
        "reports":[{"id":"opened","values":{"count":{"type":"integer"}}}]})");
    config::Settings settings = seed_settings();
    settings.manifest = read_manifest(Field(manifest));
    settings.hosts.clear();
    settings.connectors = parse_json(R"({"chat":{"type":"program","remote":true,"rules":[
        {"id":"a","command":"!a","vote":{"name":"v","ms":1000},"signal":"door","to":"everyone"},
        {"id":"b","kind":"gift","goal":{"reach":3,"sum":"/n"},"cooldown":{"ms":10},"signal":"door"},
        {"words":["open"],"signal":"door","values":{"count":{"pointer":"/n"},"who":{"pointer":"/who"}},
         "reply":"Yes, {values.who}."}]}})");
    return settings;
}

/// Its clock stands still, and its timers ring only for a request that would otherwise wait.
class StillLoop final : public net::Loop {
    struct Bell final : net::Timer {
        Bell(std::set<Bell*>& all_armed, std::function<void()> on_ring)
            : armed(all_armed), ring(std::move(on_ring)) {}
        ~Bell() override { armed.erase(this); }
        void start(std::int64_t /*delay_ms*/) override { armed.insert(this); }

        std::set<Bell*>& armed;
        std::function<void()> ring;
    };

public:
    std::int64_t now_ms() const override { return fixed_now_ms + waited_ms_; }
    std::unique_ptr<net::Timer> make_timer(std::function<void()> action) override {
        return std::make_unique<Bell>(armed_, std::move(action));
    }
    void post(std::function<void()> action) override { posted_.push_back(std::move(action)); }

    void run_until_idle(bridge::Store& store) {
        while (!store.is_idle() || !posted_.empty()) {
            store.run_queued();
            for (const auto& action : std::exchange(posted_, {})) action();
        }
    }

    void end_waits() {
        waited_ms_ += 60'000;
        for (Bell* bell : std::set(armed_)) {
            if (armed_.erase(bell) > 0) std::function(bell->ring)();
        }
    }

private:
    std::int64_t waited_ms_ = 0;
    std::set<Bell*> armed_;
    std::vector<std::function<void()>> posted_;
};

class ServedBridge {
public:
    ServedBridge() = default;
    ~ServedBridge() {
        service_.close();
        loop_.run_until_idle(store_);
    }

    net::Response answer(const net::Request& request) {
        std::optional<net::Response> response;
        handle(request, response);
        loop_.run_until_idle(store_);
        if (!response) loop_.end_waits();
        loop_.run_until_idle(store_);
        must(response.has_value(), "each request is answered");
        return std::move(*response);
    }

private:
    net::Detached handle(const net::Request& request, std::optional<net::Response>& response) {
        response = co_await service_.handle(request);
    }

    std::unique_ptr<bridge::Database> store_with_player() const {
        auto database = files_.empty_store();
        database->begin();
        const bridge::PlayerKey key = database->add_player({.tenant_id = "one",
                                                            .id = std::string(served_player),
                                                            .game_id = "game",
                                                            .session_id = "session"});
        database->put_capability({.hash = sha256(served_capability),
                                  .player = key,
                                  .issued_at_ms = fixed_now_ms,
                                  .expires_at_ms = 2 * fixed_now_ms});
        database->commit();
        return database;
    }

    bridge::TenantSetup tenant() const {
        const config::Directory directory(files_.folder());
        directory.write_document(config::settings_json(served_settings()));
        return bridge::read_tenant(directory);
    }

    InputOnDisk files_{""};
    StillLoop loop_;
    bridge::Log log_{loop_, [](const std::string&) {}, false};
    bridge::Store store_{store_with_player(), loop_, bridge::Store::Driven::by_hand};
    bridge::Supervisor supervisor_{loop_, log_};
    bridge::Runtime runtime_{.loop = loop_, .store = store_, .log = log_, .supervisor = supervisor_};
    bridge::Service service_{runtime_, {tenant()}, {}};
};

std::string served_token(bool is_panel) {
    const config::Settings settings = served_settings();
    return mint_token({.connector = "chat",
                       .game_id = "game",
                       .audience = settings.audience,
                       .sources = {"hook"},
                       .signals = {"door"},
                       .players = std::vector{std::string(served_player)},
                       .may_pair = !is_panel,
                       .may_hand_over = !is_panel,
                       .is_panel = is_panel,
                       .tenant_id = "one",
                       .expires_at_ms = 2 * fixed_now_ms},
                      SigningKey(std::string(32, 'r')));
}

std::string bearer_for(bridge::Caller caller) {
    static const std::string token = served_token(false);
    static const std::string panel_token = served_token(true);
    if (caller == bridge::Caller::player) return std::string(served_capability);
    if (caller == bridge::Caller::the_operator) return "operator";
    return caller == bridge::Caller::panel ? panel_token : token;
}

// A method, a target and a body, as one JSON list, so that changes to its values reach the body's members.
void fuzz_api(std::string_view input) {
    const Json document = parse_json(input);
    const std::vector<Field> parts = Field(document).items();
    if (parts.size() != 3) throw Error("needs three parts");
    net::Request request{.method = parts[0].string(), .peer_address = "192.0.2.1"};
    request.set_target(parts[1].string());
    const bridge::RouteMatch match = bridge::find_route(request.method, request.path);
    if (!match.route) throw Error("no such route");
    request.headers = {{"authorization", "Bearer " + bearer_for(match.route->caller)},
                       {"content-type", "application/json"}};

    // A bridge serves on only while nothing has changed it, so that a finding needs no earlier input.
    static std::optional<ServedBridge> served;
    if (!served) served.emplace();
    Json body = document.as_array()[2];
    if (body["version"] == "current") {
        const net::Request asking{.method = "GET", .path = "/v1/admin/settings", .headers = request.headers};
        body.as_object().set("version", parse_json(served->answer(asking).body)["version"]);
    }
    if (request.method == "POST") request.body = compact_json(body);
    const net::Response response = served->answer(request);
    must(response.status < 500, "no request is an internal error");
    if (response.content_type.starts_with("application/json"))
        without_refusal([&] { return parse_json(response.body); });
    const bool is_refused = response.status >= 400;
    if (response.status != 400 && response.status != 404) served.reset();
    if (is_refused) throw Error(response.body);
}

Inputs api_seeds() {
    const std::string player(served_player);
    const std::string proposal =
        R"({"playerId":")" + player +
        R"(","signal":"door","source":"hook","dedupeKey":"k","occurredAt":1,)"
        R"("ttlMs":5000,"deliverAt":1800000009000,"values":{"count":2,"who":"Ada"}})";
    const auto post = [](const std::string& target, const std::string& body) {
        return R"(["POST",")" + target + "\"," + body + "]";
    };
    const auto get = [](const std::string& target) { return R"(["GET",")" + target + "\",null]"; };
    return {
        post("/v1/signals", proposal),
        post("/v1/signals/batch", R"({"signals":[)" + proposal + "]}"),
        post("/v1/admin/signals",
             R"({"everyone":true,"signal":"door","retain":true,"values":{"count":1,"who":"a"}})"),
        post("/v1/connectors/chat/events",
             R"({"checkpoint":"c","rejected":["why"],"events":[
            {"id":"1","player":")" +
                 player + R"(","text":"open","data":{"n":3,"who":"Ada"},"parts":["a"],"replyTo":{"to":1}},
            {"id":"2","player":")" +
                 player +
                 R"(","kind":"gift","data":{"n":4},"claim":"c","claimAliases":["d"],"occurrence":"o"},
            {"id":"3","sender":"s","text":"!a"},{"id":"4","sender":"s","link":"ABCD2345","linkMs":60000}]})"),
        post("/v1/connectors/chat/sender", R"({"sender":"s"})"),
        post(
            "/v1/connectors/chat/actions",
            R"({"results":[{"ticket":"1","error":"e","final":false,"retryAfterMs":1}],"busy":[],"limit":1,"waitS":0})"),
        post("/v1/ack", R"({"through":0,"declined":[]})"),
        post("/v1/reports", R"({"reports":[{"key":"k","name":"opened","values":{"count":1}}]})"),
        post("/v1/pairings", R"({"gameId":"game","claimHash":")" + sha256_hex("") + "\"}"),
        post("/v1/admin/revoke", R"({"playerId":")" + player + "\"}"),
        post("/v1/admin/revoked", R"({"tokenIds":["ab"]})"),
        post("/v1/admin/players/" + player + "/name", R"({"name":"room-1"})"),
        post(
            "/v1/admin/connectors",
            R"({"version":"current","name":"repo","type":"github","secret":"0123456789abcdef0123456789abcdef","rules":[{"kind":"push","signal":"door"}]})"),
        post(
            "/v1/admin/connectors/chat",
            R"({"version":"current","rules":[{"where":{"/a":{"gte":1}},"limit":{"count":1},"id":"l","signal":"door"}],"replies":{"cooling":"Wait."}})"),
        post("/v1/admin/connectors/chat/try",
             R"({"sample":"{\"id\":\"1\",\"text\":\"open\"}","rules":[{"words":["open"],"signal":"door"}]})"),
        post("/v1/admin/panel-codes",
             R"({"token":")" + served_token(true) + R"(","url":"https://bridge.example/"})"),
        post("/v1/panel/signals", R"({"playerId":")" + player + R"(","signal":"door","dedupeKey":"k"})"),
        get("/v1/signals?after=0&limit=5&wait=1&clock=1"),
        get("/v1/admin/players?search=p-&limit=5"),
        get("/v1/admin/history?connector=chat&limit=5"),
        get("/v1/admin/players/" + player + "/timeline?limit=5"),
    };
}

}  // namespace

std::span<const Target> api_targets() {
    static constexpr auto targets = std::to_array<Target>({{"api", fuzz_api, api_seeds}});
    return targets;
}

}  // namespace reality::fuzz
