#include "reality/bridge/import/import.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/bridge/import/old_records.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

using namespace bridge;

namespace {

Json reversed_members(const Json& value) {
    if (value.is_array()) {
        JsonArray items;
        for (const Json& item : value.as_array()) items.push_back(reversed_members(item));
        return items;
    }
    if (!value.is_object()) return value;
    JsonObject object;
    for (const JsonMember* member = value.as_object().end(); member-- != value.as_object().begin();)
        object.set(member->key, reversed_members(member->value));
    return object;
}

// A lone surrogate, a pair, and all that could be taken for the end of a row.
const std::string awkward_key = parse_json(R"("\ud800 \ud83d\ude00 \\ud ],\"}\\")").as_string();

JsonObject backup_tenant() {
    const auto signal = [](int sequence) { return with(signal_row(ada, sequence), "tenantId", "default"); };
    const JsonObject quarantined{
        {"at", 1}, {"playerId", ada.id}, {"reason", "jws"}, {"sequence", 2}, {"tenantId", "default"}};
    return {{"acks", JsonArray{Json(JsonObject{{"playerId", ada.id}, {"through", 1}})}},
            {"keys", JsonArray{}},
            {"players", JsonArray{Json(player_row(ada))}},
            {"quarantine", JsonArray{Json(quarantined)}},
            {"revokedTokens", JsonArray{Json("abcd")}},
            {"signals", JsonArray{with(signal(1), "dedupeKey", awkward_key), signal(2)}},
            {"tenantId", "default"}};
}

std::string backup_text(int schema, const JsonObject& tenant = backup_tenant()) {
    const std::string time = "2026-10-13T08:00:00.000Z";
    JsonObject payload{{"daily", parse_json(R"([{"created_at":1,"k":"k","v":"v"}])")},
                       {"quotas", JsonArray{}},
                       {"runs", JsonArray{}},
                       {"tenants", JsonArray{Json(tenant)}}};
    if (schema < 4) payload.erase("quotas");
    JsonObject backup = with(payload, "at", time);
    if (schema >= 3) {
        Json counts = parse_json(R"({"acks":1,"daily":1,"keys":0,"pairings":0,"players":1,"quarantine":1,)"
                                 R"("quotas":0,"revokedTokens":1,"runs":0,"signals":2,"tenants":1})");
        if (schema == 3) counts.as_object().erase("quotas");
        backup = {{"bridge", JsonObject{{"version", "4.7.2"}}},
                  {"completeness",
                   parse_json(R"({"controlFamilies":[],"families":["tenants"],"scope":"whole-store"})")},
                  {"counts", counts},
                  {"endedAt", time},
                  {"payload", payload},
                  {"startedAt", time},
                  {"store", JsonObject{{"kind", "sqlite"}, {"schema", 5}}}};
        if (schema == 3) backup.erase("completeness");
        const JsonObject digest{{"alg", "sha256"},
                                {"value", sha256_hex(compact_json(schema == 3 ? payload : backup))}};
        backup.set("digest", schema == 3 ? digest : with(digest, "scope", "envelope"));
    }
    return compact_json(
               reversed_members(with(with(backup, "schema", schema), "format", "web-scumm-bridge-backup"))) +
           "\n";
}

TEST_CASE("a backup of any schema is read whatever its layout") {
    const int schema = GENERATE(1, 2, 3, 4);
    const TempDir files;
    const std::string text = backup_text(schema);
    const std::string path = files.write(
        "backup.json", GENERATE(false, true) ? "\xEF\xBB\xBF" + exact_json(parse_json(text), 2) : text);
    REQUIRE(is_reference_backup(path));
    CHECK_FALSE(is_reference_backup(files.write("other.json", "{}")));

    const auto database = sqlite::open_database(files / "store");
    const Imported imported = import_reference_backup(path, *database);
    CHECK(imported.taken_at == "2026-10-13T08:00:00.000Z");
    CHECK(imported.signals == 1);
    CHECK_CONTAINS(join(imported.notes, " "), "1 daily record(s)");
    const Player player = database->find_player("default", ada.id).value();
    CHECK(player.acknowledged == 1);
    CHECK(database->find_capability(sha256(ada.capability)).value().player == player.key);
    CHECK(database->find_signal(player.key, awkward_key).value().id == "s-1");
    CHECK(database->read_signals(player.key, 1, 2).at(0).name == "bridge.gap");
    CHECK(database->is_token_revoked("default", "abcd"));
}

TEST_CASE("a damaged or newer backup is refused by name") {
    const auto edited = [](int schema, const std::string& from, const std::string& to) {
        std::string text = backup_text(schema);
        return text.replace(text.find(from), from.size(), to);
    };
    const std::vector<std::pair<std::string, std::string>> cases{
        {backup_text(5), "has schema 5"},
        {backup_text(4).substr(0, 900), "ends too early"},
        {backup_text(4) + "{}  ", "not valid JSON"},
        {edited(4, "4.7.2", "4.7.3"), "digest: does not match"},
        {edited(3, "key-2", "key-3"), "digest: does not match"},
        {edited(2, R"("through":1)", R"("through":1,"through":2)"), "is there twice"},
        {edited(2, R"("through":1)", R"("through":1,"more":2)"), "acks[0].more: is not known"},
        {edited(2, R"("default")", R"("north")"), "quarantine[0].tenantId"},
        {edited(2, R"("capabilityHash":")", R"("capabilityHash":"x)"), "players[0].capabilityHash"},
        {backup_text(4, with(backup_tenant(), "players", JsonArray{})), "a player of this tenant"},
        {backup_text(4, with(backup_tenant(), "acks", JsonArray{})), "counts.acks"}};
    for (const auto& [text, reason] : cases) {
        const TempDir files;
        const std::string path = files.write("backup.json", text);
        const auto database = sqlite::open_database(files / "store");
        const std::string error = error_of([&] { import_reference_backup(path, *database); });
        CHECK_CONTAINS(error, path);
        CHECK_CONTAINS(error, reason);
    }
}

}  // namespace
}  // namespace reality::test
