#include "reality/tests/bridge/api/peers.hpp"

#include <latch>
#include <thread>

#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::test {

Grant full_grant() {
    return {.connector = "test",
            .game_id = "lighthouse",
            .audience = "bridge.local",
            .sources = {"hook"},
            .signals = {"hook.bell", "hook.door"},
            .may_pair = true,
            .expires_at_ms = wall_clock_ms() + 86'400'000};
}

SigningKey root_key(const TestBridge& bridge) {
    const std::string text = bridge.files().read("root.key");
    return SigningKey(from_hex(trim(split(text, '/').at(1))).value());
}

std::string expired_token(const TestBridge& bridge) {
    Grant grant = full_grant();
    grant.expires_at_ms = wall_clock_ms() - 1000;
    return mint_token(grant, root_key(bridge));
}

std::string revocation_id(const TestBridge& bridge, const std::string& token) {
    return ConnectorToken::verify(token, root_key(bridge).public_key()).revocation_ids().front();
}

std::vector<Response> at_once(int count, const std::function<Response(int)>& request) {
    std::vector<Response> responses(count);
    std::latch ready(count);
    std::vector<std::thread> clients;
    clients.reserve(count);
    for (int i = 0; i < count; ++i) {
        clients.emplace_back([&, i] {
            ready.arrive_and_wait();
            responses[i] = request(i);
        });
    }
    for (std::thread& client : clients) client.join();
    return responses;
}

std::string tally(const std::vector<Response>& responses) {
    std::map<std::string, int> counts;
    for (const Response& response : responses) ++counts[response.outcome()];
    Words parts;
    for (const auto& [outcome, count] : counts) parts.push_back(std::to_string(count) + " × " + outcome);
    return join(parts, ", ");
}

std::string stored_bytes(const TestBridge& bridge) {
    if (!is_postgres_run()) return bridge.files().read("reality.sqlite");
    return sql(bridge.config()["store"].as_string(), R"sql(SET bytea_output = escape;
        SELECT 'TABLE reality.' || tablename FROM pg_tables WHERE schemaname = 'reality' \gexec)sql");
}

std::string members_of(const Json& object) {
    if (!object.is_object()) return "(not an object)";
    Words keys;
    for (const JsonMember& member : object.as_object()) keys.push_back(member.key);
    return join(keys, " ");
}

bool is_generated_id(std::string_view id, std::string_view prefix) {
    return id.starts_with(prefix) && id.size() == prefix.size() + 16 &&
           is_lower_hex(id.substr(prefix.size()));
}

bool is_since(std::int64_t before_ms, std::int64_t time_ms) {
    return before_ms <= time_ms && time_ms <= wall_clock_ms();
}

bool is_refusal(const Finished& finished) {
    UNSCOPED_INFO("exit " << finished.exit_code << ": " << finished.output << finished.errors);
    return finished.exit_code == 1 && finished.errors.starts_with("✖  ");
}

}  // namespace reality::test
