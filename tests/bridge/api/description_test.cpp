#include <map>
#include <set>

#include "reality/bridge/api/routes.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/files.hpp"
#include "reality/tests/bridge/api/peers.hpp"

// /v1/openapi.json against the code that it describes.
namespace reality::test {

using namespace bridge;

namespace {

using Outcomes = std::set<std::string>;

/// An operation's refusals, each as `404 player`.
Outcomes described_refusals(const Json& document, const Json& operation) {
    Outcomes refusals;
    for (const auto& [status, given] : operation["responses"].as_object()) {
        const Json& response =
            given.find("$ref") ? *document.at_pointer(given["$ref"].text().substr(1)) : given;
        const Json* codes = response.at_pointer("/content/application~1json/schema/properties/error/enum");
        // A report is refused on its own, inside a successful answer.
        const Json* result =
            response.at_pointer("/content/application~1json/schema/properties/results/items/properties");
        if (result != nullptr && operation["operationId"] == "report") {
            for (const Json& code : (*result)["error"]["enum"].as_array())
                refusals.insert((code == "rate" ? "429 " : "422 ") + code.as_string());
        }
        if (!codes) continue;
        for (const Json& code : codes->as_array()) {
            const auto own_status = response["x-statuses"][code.text()].integer();
            refusals.insert((own_status ? std::to_string(*own_status) : status) + " " + code.as_string());
        }
    }
    return refusals;
}

// Read from the source, because a list beside the catalogue could itself fall behind.
Outcomes catalogued_refusals() {
    Outcomes refusals{"404 not found", "500 internal"};
    const std::string source = read_text_file(source_path("net/problem.hpp"), 1 << 20) +
                               read_text_file(source_path("bridge/core/problem.hpp"), 1 << 20);
    constexpr std::string_view entry = "constexpr Problem ";
    for (auto at = source.find(entry); at != std::string::npos; at = source.find(entry, at + 1)) {
        const auto status = source.find_first_of("45", source.find('{', at));
        const auto code = source.find('"', status) + 1;
        refusals.insert(source.substr(status, 3) + " " + source.substr(code, source.find('"', code) - code));
    }
    return refusals;
}

std::string with_unknown_argument(std::string path) {
    const auto open = path.find('{');
    if (open == std::string::npos) return path;
    const std::size_t length = path.find('}') + 1 - open;
    return path.replace(open, length, path.substr(open, length) == "{code}" ? "AAAAAAAA" : nobody);
}

}  // namespace

TEST_CASE("the description has exactly the routes and the refusals of the code") {
    const TestBridge bridge;
    const Json document = bridge.get("/v1/openapi.json").json;
    Outcomes described_routes;
    Outcomes refusals;
    for (const auto& [path, operations] : document["paths"].as_object()) {
        for (const auto& [method, operation] : operations.as_object()) {
            described_routes.insert(std::string(method).append(" ").append(path));
            refusals.merge(described_refusals(document, operation));
        }
    }
    Outcomes routes;
    for (const Route& route : all_routes())
        routes.insert(to_lower(route.method).append(" ").append(route.path));
    for (const std::string_view path : health_paths) routes.insert("get " + std::string(path));
    CHECK(described_routes == routes);
    CHECK(refusals == catalogued_refusals());
}

TEST_CASE("each route turns away whoever its caller is not") {
    const TestBridge bridge({.limits = without_quotas()});
    const Json document = bridge.get("/v1/openapi.json").json;
    const std::map<Caller, std::string> schemes{{Caller::player, "capability"},
                                                {Caller::token_holder, "token"},
                                                {Caller::source, "token"},
                                                {Caller::panel, "panel"},
                                                {Caller::the_operator, "operator"}};
    const PairedPlayer player = bridge.pair();
    const std::map<std::string, std::string> credentials{
        {"none", ""},
        {"capability", player.capability},
        {"token", bridge.token()},
        {"panel",
         std::string(trim(
             bridge.command({"grant", "--panel", "--players=" + player.id, "--signals=hook.door"}).output))},
        {"operator", bridge.admin_token()}};
    for (const Route& route : all_routes()) {
        INFO(route.method << " " << route.path);
        const JsonArray& security =
            document["paths"][route.path][to_lower(route.method)]["security"].as_array();
        const std::string described = security.size() == 1 ? security[0].as_object().begin()->key : "";
        REQUIRE(described == (schemes.contains(route.caller) ? schemes.at(route.caller) : ""));

        // A sound request, so that nothing but its credential can be the reason.
        std::string path(route.path);
        if (const auto code = path.find("{code}"); code != std::string::npos)
            path.replace(code, 6, bridge.request_code().text("code"));
        Json body = door_proposal(player, "key");
        if (path == "/v1/broadcasts") body.as_object().erase("playerId");
        if (path == "/v1/connections") body = JsonObject{{"connector", "twitch"}};
        if (path == "/v1/reports") body = JsonObject{{"reports", JsonArray()}};
        for (const auto& [scheme, bearer] : credentials) {
            if (described.empty() || scheme == described) continue;
            CHECK(bridge
                      .send({std::string(route.method), with_unknown_argument(path),
                             route.method == "POST" ? compact_json(body) : "", bearer})
                      .status == 401);
        }
    }
}

TEST_CASE("each route answers every kind of caller as it is described") {
    const TestBridge bridge({.limits = without_quotas()});
    const Json document = bridge.get("/v1/openapi.json").json;
    for (const Route& route : all_routes()) {
        const Json& operation = document["paths"][route.path][to_lower(route.method)];
        const Outcomes refusals = described_refusals(document, operation);
        for (const std::string& bearer : Words{"", bridge.token(), bridge.admin_token()}) {
            const Response answer = bridge.send(
                {std::string(route.method), with_unknown_argument(std::string(route.path)), "", bearer});
            INFO(route.method << " " << route.path << ": " << answer.outcome());
            CHECK((answer.status < 400 ? operation["responses"].find(answer.outcome()) != nullptr
                                       : refusals.contains(answer.outcome())));
            if (route.path.starts_with("/v1/admin/") && bearer != bridge.admin_token())
                CHECK(answer.outcome() == "401 admin");
        }
    }
}

}  // namespace reality::test
