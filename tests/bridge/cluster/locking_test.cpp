#include <future>

#include "reality/bridge/store/postgres/connection.hpp"
#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/tests/bridge/cluster/instances.hpp"

// What a write on one instance makes the others wait for.
namespace reality::test {
namespace {

namespace postgres = bridge::postgres;

constexpr std::string_view counting_chat = R"({"chat":{"type":"program","remote":true,"rules":[
    {"id":"a","command":"!knock","cooldown":{"ms":600000,"per":"sender"},"signal":"hook.bell"},
    {"id":"b","command":"!push","goal":{"reach":10,"per":"everyone"},"signal":"hook.bell"}]}})";

struct ChattingInstances : Instances {
    ChattingInstances() {
        set_config("connectors", parse_json(counting_chat));
        token = first->grant({"--connector=chat"});
        start_two();
    }

    std::string outcome_of(const TestBridge& bridge, const JsonObject& event) const {
        const Response answer =
            bridge.post("/v1/connectors/chat/events", JsonObject{{"events", JsonArray{event}}}, token);
        return answer.status == 200 ? answer.json["results"].as_array().at(0)["outcome"].as_string()
                                    : answer.outcome();
    }

    /// Until `COMMIT` on the connection, it is as if a write for each player so far were open.
    static void lock_players(postgres::Connection& writer) {
        writer.open();
        writer.run_script(
            "BEGIN; SELECT pg_advisory_xact_lock_shared(" + std::to_string(postgres::locks::lock_space) +
            ", " + std::to_string(postgres::locks::writing) + "); SELECT FROM players FOR NO KEY UPDATE");
    }

    /// Returns once `first` waits for the locked player.
    std::future<std::string> knock_for(const PairedPlayer& locked) const {
        auto outcome = std::async(std::launch::async, [this, id = locked.id] {
            return outcome_of(*first, {{"id", "5"}, {"player", id}, {"sender", "bo"}, {"text", "!knock"}});
        });
        CHECK(comes_to(
            database,
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event "
            "= 'transactionid'",
            "1"));
        return outcome;
    }

    std::string token;
};

}  // namespace

TEST_CASE_METHOD(ChattingInstances,
                 "events and pairings and reports go on while a write for another player is open") {
    const PairedPlayer busy = first->pair();
    postgres::Connection writer(database, postgres::Role::tool);
    lock_players(writer);

    const PairedPlayer player = second->pair();
    const std::string code = second->post("/v1/link-codes", JsonObject{}, player.capability).text("code");
    CHECK(outcome_of(*second, {{"id", "1"}, {"sender", "ana"}, {"text", "link " + code}}) == "linked");
    CHECK(outcome_of(*second, {{"id", "2"}, {"sender", "ana"}, {"text", "!knock"}}) == "accepted");
    CHECK(outcome_of(*first, {{"id", "3"}, {"sender", "ana"}, {"text", "!knock"}}) == "cooling");
    CHECK(outcome_of(*first, {{"id", "4"}, {"sender", "ana"}, {"text", "!push"}}) == "counted");
    const JsonObject report{{"key", "k"}, {"name", "undeclared"}};
    CHECK(second->post("/v1/reports", JsonObject{{"reports", JsonArray{report}}}, player.capability).status ==
          200);

    auto waiting = knock_for(busy);
    writer.run_script("COMMIT");
    CHECK(waiting.get() == "accepted");
}

TEST_CASE_METHOD(ChattingInstances,
                 "events and polls and readiness pass a long commit on their own instance") {
    const PairedPlayer busy = first->pair();
    postgres::Connection writer(database, postgres::Role::tool);
    lock_players(writer);
    const PairedPlayer player = first->pair();
    auto waiting = knock_for(busy);

    CHECK(outcome_of(*first, {{"id", "1"}, {"player", player.id}, {"sender", "ana"}, {"text", "!knock"}}) ==
          "accepted");
    CHECK(first->signals_of(player).size() == 1);
    CHECK(first->get("/readyz").status == 200);
    writer.run_script("COMMIT");
    CHECK(waiting.get() == "accepted");
}

TEST_CASE_METHOD(ChattingInstances,
                 "what players share is counted once when two instances take the same events at once") {
    constexpr int events = 100;
    std::vector<PairedPlayer> players(5);
    for (PairedPlayer& player : players) player = first->pair();
    const auto send_all = [&](const TestBridge* bridge) {
        std::map<std::string, int> outcomes;
        for (int number = 0; number < events; ++number) {
            ++outcomes[outcome_of(*bridge, {{"id", number},
                                            {"player", players[number % players.size()].id},
                                            {"sender", "ana"},
                                            {"text", "!push"}})];
        }
        return outcomes;
    };
    auto rival = std::async(std::launch::async, send_all, second.get());
    auto outcomes = send_all(first.get());
    for (const auto& [outcome, count] : rival.get()) outcomes[outcome] += count;
    CHECK(outcomes == std::map<std::string, int>{{"accepted", events / 10},
                                                 {"counted", events - events / 10},
                                                 {"duplicate", events}});
}

}  // namespace reality::test
