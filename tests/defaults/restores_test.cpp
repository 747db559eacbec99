#include <filesystem>

#include "reality/bridge/tokens/connector_token.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/config/settings/directory.hpp"
#include "reality/tests/defaults/venue.hpp"

namespace reality::test {
namespace {

void back_up(const Venue& venue) {
    venue.run({"backup", "--out=" + venue.bridge.files() / "saved.backup"});
}

std::string restore(const Venue& venue, const std::string& mode = "replace-store") {
    Words words{"restore", "--from=" + venue.bridge.files() / "saved.backup", "--mode=" + mode};
    if (mode == "merge") words.emplace_back("--force");
    if (mode != "merge")
        words.insert(words.end(), {"--yes-replace-store", "--safety-out=" + venue.bridge.files() / "safety"});
    return venue.run(std::move(words));
}

void lose_and_restore(Venue& venue) {
    REQUIRE(venue.bridge.stop() == 0);
    venue.lose_store();
    CHECK_CONTAINS(restore(venue), "must be made again");
    venue.bridge.start();
}

Words send_numbered(const Venue& venue, const PairedPlayer& player, int count) {
    Words keys;
    while (std::ssize(keys) < count) {
        keys.push_back("new " + std::to_string(keys.size()));
        const JsonObject signal{{"signal", "hook.door"}, {"playerId", player.id}, {"dedupeKey", keys.back()}};
        REQUIRE(venue.as_operator("POST", "/v1/admin/signals", signal).status == 202);
    }
    return keys;
}

}  // namespace

TEST_CASE(
    "back up at 10 and play to 510 and lose the store and a shipped game applies all that comes after") {
    // An acknowledgement may lag the game's cursor.
    const auto [accepted, acknowledged_first] = GENERATE(table<int, int>({{450, 0}, {450, 505}, {50, 510}}));
    Venue venue;
    ShippedGame game(venue.bridge, venue.link("ana"));
    venue.flood("ana", "lever", 10);
    back_up(venue);
    venue.flood("ana", "lever", 500);
    REQUIRE(game.play().size() == 510);
    lose_and_restore(venue);
    const Words keys = send_numbered(venue, game.player, accepted);
    REQUIRE(venue.bridge.acknowledge(game.player, acknowledged_first).status == 204);
    CHECK(game.play_keys() == keys);
    venue.flood("ana", "tip", 1);
    CHECK(game.play_names() == Words{"mail.answer"});
    venue.run({"doctor"});
}

TEST_CASE("a second restore before the game is back loses nothing that the first let in") {
    Venue venue;
    ShippedGame game(venue.bridge, venue.link("ana"));
    back_up(venue);
    venue.flood("ana", "lever", 200);
    game.play();
    lose_and_restore(venue);
    const Words keys = send_numbered(venue, game.player, 150);
    REQUIRE(venue.bridge.stop() == 0);
    back_up(venue);
    restore(venue, "merge");
    venue.bridge.start();
    CHECK(game.play_keys() == keys);
}

TEST_CASE("a broadcast from before the backup that was numbered after it is heard once") {
    Venue venue;
    ShippedGame heard(venue.bridge, venue.link("ana"));
    ShippedGame away(venue.bridge, venue.link("ben"));
    venue.flood("ana", "cheer", 1);
    back_up(venue);
    REQUIRE(heard.play_names() == Words{"hook.bell"});
    venue.flood("ben", "lever", 1);
    REQUIRE(venue.bridge.stop() == 0);
    restore(venue);
    venue.bridge.start();
    CHECK(heard.play().empty());
    CHECK(away.play_names() == Words{"hook.bell"});
}

TEST_CASE("a reset after a restore reaches a game that is far ahead") {
    Venue venue;
    ShippedGame game(venue.bridge, venue.link("ana"));
    back_up(venue);
    venue.flood("ana", "lever", 300);
    game.play();
    lose_and_restore(venue);
    venue.flood("ana", "lever", 2);
    venue.run({"player", "reset", game.player.id});
    venue.flood("ana", "tip", 1);
    CHECK(game.play_names() == Words{"mail.answer"});
    CHECK(game.fillers == Words{"bridge.reset:301"});
}

TEST_CASE("a signal that waited in the backup and was reset since stays a duplicate") {
    Venue venue;
    const PairedPlayer ana = venue.link("ana");
    const JsonObject in_an_hour{{"deliverAt", wall_clock_ms() + 3'600'000}};
    const Response first = venue.bridge.propose(ana, "later", in_an_hour);
    REQUIRE(first.status == 202);
    back_up(venue);
    venue.run({"player", "reset", ana.id});
    REQUIRE(venue.bridge.stop() == 0);
    restore(venue, GENERATE("merge", "replace-store"));
    venue.bridge.start();
    const Response again = venue.bridge.propose(ana, "later", in_an_hour);
    CHECK(again.json["duplicate"] == Json(true));
    CHECK(again.text("id") == first.text("id"));
}

TEST_CASE("what was ended since the backup stays ended when the replaced store can be read") {
    Venue venue;
    const PairedPlayer revoked = venue.link("ana");
    const PairedPlayer erased = venue.link("ben");
    ShippedGame kept(venue.bridge, venue.link("cleo"));
    ShippedGame room(venue.bridge, venue.link("dan"));
    const std::string code = venue.bridge.request_code().text("code");
    REQUIRE(venue.say("cleo", "rejoin " + code) == "linked");
    const PairedPlayer unlinked = venue.bridge.claimed_player(code);
    for (const char* kind : {"lever", "timer", "cheer"}) venue.flood("dan", kind, 1);
    back_up(venue);

    CHECK(kept.play_names() == Words{"hook.bell"});
    REQUIRE(venue.bridge.revoke({{"playerId", revoked.id}}).status == 204);
    REQUIRE(venue.as_operator("DELETE", "/v1/admin/players/" + erased.id).status == 204);
    REQUIRE(venue.bridge.post("/v1/unlink", JsonObject{}, unlinked.capability).status == 204);
    REQUIRE(venue.say("cleo", "unlink") == "unlinked");
    venue.run({"player", "reset", room.player.id});
    const auto token = ConnectorToken::verify(
        venue.bridge.token(), config::Directory(venue.bridge.files().path()).read_settings().root_public_key);
    REQUIRE(venue.bridge.revoke({{"tokenId", token.revocation_ids().front()}}).status == 204);
    REQUIRE(venue.bridge.stop() == 0);
    CHECK(restore(venue, GENERATE("merge", "replace-store")).find("must be made again") == std::string::npos);

    venue.bridge.start();
    for (const PairedPlayer& player : {revoked, erased, unlinked})
        CHECK(venue.bridge.poll(player).text("reason") == "ended");
    CHECK(venue.bridge.export_player(erased).outcome() == "404 player");
    CHECK(venue.outcome_of({{"sender", "cleo"}, {"kind", "lever"}}) == "not-linked");
    CHECK(venue.bridge.propose(kept.player, "by the revoked token").outcome() == "401 revoked");
    CHECK(kept.play().empty());
    CHECK(room.play().empty());
    CHECK(venue.as_operator("GET", "/v1/admin/status").json["scheduled"] == 0);
}

TEST_CASE("a directory from before the record of served stores notices a vanished one too", "[sqlite]") {
    Venue venue;
    REQUIRE(venue.bridge.stop() == 0);
    for (const char* name : {"served-stores", "reality.sqlite"})
        REQUIRE(std::filesystem::remove(venue.bridge.files() / name));
    CHECK_CONTAINS(venue.bridge.command({"start", "--port=0"}).errors, "the store has vanished");
}

TEST_CASE("a daemon whose store has vanished refuses to start and says what to do") {
    Venue venue;
    const PairedPlayer player = venue.link("ana");
    back_up(venue);
    REQUIRE(venue.bridge.stop() == 0);
    venue.lose_store();
    for (const Words& words :
         {Words{"start", "--port=0"}, Words{"check"}, Words{"status"}, Words{"start", "--port=0"}}) {
        const Finished refused = venue.bridge.command(words);
        CHECK(refused.exit_code == 1);
        CHECK_CONTAINS(refused.errors, "the store has vanished");
        CHECK_CONTAINS(refused.errors, "reality-bridge restore");
    }
    if (GENERATE(false, true)) {
        restore(venue, "merge");
        venue.bridge.start();
        CHECK(venue.bridge.poll(player).status == 200);
    } else {
        venue.bridge.start({"--new-store"});
        CHECK(venue.bridge.poll(player).text("reason") == "unknown");
    }
}

}  // namespace reality::test
