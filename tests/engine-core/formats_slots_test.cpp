#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/save/slots.hpp"
#include "reality/tests/engine-core/manor.hpp"
#include "reality/tests/support/temp_dir.hpp"

namespace reality::test {
namespace {

Game remixed_manor(std::string_view changes = "{}") {
    return read_game(overlaid(manor_json(R"({"remix": {
        "modes": [{"id": "daily", "dimensions": ["lair", "spot", "code", "order", "line"]}, {"id": "calm", "dimensions": []}],
        "dimensions": [
            {"id": "lair", "kind": "actor-start", "actor": "cat", "rooms": ["hall", "attic"], "story": "hall", "logical": true},
            {"id": "spot", "kind": "item-placement", "item": "key", "logical": true, "story": {"room": "hall", "anchor": "mat"},
             "anchors": [{"room": "hall", "anchor": "mat"}, {"room": "attic", "anchor": "beam"}]},
            {"id": "code", "kind": "coupled", "pairs": [{"answer": "1"}, {"answer": "42"}], "story": 0, "logical": true},
            {"id": "order", "kind": "puzzle-order", "groups": ["a", "b", "c"], "graph": [["a", "c"]], "story": ["a", "b", "c"], "logical": true},
            {"id": "line", "kind": "presentation", "values": ["x", "y"], "story": 0, "logical": false}],
        "constraints": [{"kind": "requires", "a": "code=1", "b": "lair=attic"}]}})"),
                              changes));
}

Json daily_world(const Game& game, std::string_view assignments = "{}", std::string_view changes = "{}") {
    Json world = overlaid(overlaid(story_variant(game), R"({"mode": "daily", "seed": "monday"})"), changes);
    world.as_object().set(
        "assignments",
        overlaid(
            parse_json(
                R"({"lair": "attic", "spot": "attic.beam", "code": 1, "order": ["b", "a", "c"], "line": 1})"),
            assignments));
    world.as_object().set("hash", variant_hash(world));
    return world;
}

std::string opening_save(const Game& game, std::int64_t now_ms = 0) {
    Engine engine(game);
    engine.start(0);
    return engine.save_text(now_ms);
}

Json mismatched_world(const Game& game, const Json& save) {
    try {
        read_save(game, save, "file");
    } catch (const WorldMismatch& mismatch) {
        return mismatch.saved_world();
    }
    return nullptr;
}

/// Takes every write and removal without a word, and does nothing.
class ForgetfulStore final : public SaveStore {
public:
    std::optional<StoredSave> read() override { return StoredSave{JsonObject(), "memory"}; }
    void write(std::string_view) override {}
    void remove() override {}
};

}  // namespace

TEST_CASE("a world sets start flags and homes and can be left again") {
    const Game story = remixed_manor();
    const Json world = daily_world(story);
    const Game daily = in_world(story, Field(world));
    ById<Json> flags = story.start.flags;
    flags.insert({{"remix.lair", "attic"},
                  {"remix.spot", "attic.beam"},
                  {"remix.code", "42"},
                  {"remix.order", "b>a>c"},
                  {"remix.order.b", 0},
                  {"remix.order.a", 1},
                  {"remix.order.c", 2}});
    CHECK(daily.start.flags == flags);
    CHECK(parse_json(opening_save(daily))["state"]["where"]["cat"] == "attic");
    CHECK(opening_save(remixed_manor(R"({"variant":)" + compact_json(world) + "}")) == opening_save(daily));
    CHECK(opening_save(in_world(daily, Field(story.variant))) == opening_save(story));
}

TEST_CASE("a save of another world carries that world in its error") {
    const Game story = remixed_manor();
    const Json world = daily_world(story);
    const Game daily = in_world(story, Field(world));
    const Json save = parse_json(opening_save(daily));
    const Json carried = mismatched_world(story, save);
    CHECK(carried == world);
    CHECK(read_save(in_world(story, Field(carried)), save).state.flags.at("remix.code") == "42");

    Json story_save = parse_json(opening_save(story));
    CHECK(mismatched_world(daily, story_save) == story.variant);
    CHECK(mismatched_world(daily, story_save["state"]) == story.variant);
    CHECK(mismatched_world(read_game(manor_json()), story_save).is_null());
    story_save.as_object().erase("variant");
    CHECK(mismatched_world(daily, overlaid(story_save, R"({"schema": 3})")) == story.variant);
}

TEST_CASE("a world that the game cannot have made is refused") {
    const Game game = remixed_manor();
    const auto code_of = [&](const Json& world) -> std::string {
        try {
            in_world(game, Field(world));
        } catch (const BadWorld& bad) {
            return std::string(bad.code());
        }
        return "accepted";
    };
    CHECK(code_of(JsonObject()) == "world-shape");
    CHECK(code_of(overlaid(daily_world(game), R"({"seed": "tuesday"})")) == "world-hash");
    CHECK(code_of(daily_world(game, "{}", R"({"algorithmVersion": 2})")) == "world-algorithm");
    CHECK(code_of(daily_world(game, "{}", R"({"manifestHash": "00"})")) == "world-stale");
    for (const char* mode : {R"({"mode": "calm"})", R"({"mode": "story"})", R"({"mode": "wild"})"})
        CHECK(code_of(daily_world(game, "{}", mode)) == "world-value");
    for (const char* value :
         {R"({"code": 2})", R"({"lair": "cave"})", R"({"order": ["a", "a", "c"]})", R"({"x": 1})"})
        CHECK(code_of(daily_world(game, value)) == "world-value");
    CHECK(code_of(daily_world(game, R"({"lair": "hall"})")) == "world-constraint");
    CHECK(code_of(daily_world(game, R"({"order": ["c", "b", "a"]})")) == "world-constraint");
}

TEST_CASE("a save's faults are reported in the format's order") {
    const Game game = remixed_manor();
    const Json sound = parse_json(opening_save(game));
    Json save = overlaid(sound, R"({"extra": 1, "gameId": "other", "gameSaveVersion": 7})");
    JsonObject& state =
        save.as_object()
            .set("state", overlaid(sound["state"],
                                   R"({"v": 2, "room": "cave", "active": "zed", "inventory": ["axe"]})"))
            .as_object();
    save.as_object().set("variant", daily_world(game));
    const auto refusal = [&] { return error_of([&] { read_save(game, save); }); };

    CHECK_CONTAINS(refusal(), "extra: is not known");
    save.as_object().erase("extra");
    CHECK_CONTAINS(refusal(), R"(save belongs to game "other", not "manor")");
    save.as_object().set("gameId", "manor");
    CHECK_CONTAINS(refusal(), "save envelope and state versions disagree");
    save.as_object().set("gameSaveVersion", 2);
    CHECK_CONTAINS(refusal(), "save belongs to the world");
    save.as_object().set("variant", game.variant);
    CHECK_CONTAINS(refusal(), "save version 2 cannot be migrated to 1");
    save.as_object().set("gameSaveVersion", 1);
    state.set("v", 1);
    CHECK_CONTAINS(refusal(), "state.room: unknown current room");
    state.set("room", "hall");
    CHECK_CONTAINS(refusal(), "state.active: unknown active player");
    state.set("active", "ann");
    CHECK(pruning_warning(read_save(game, save).report) ==
          R"(save adjusted after a content update: state.inventory "axe")");
}

TEST_CASE("a browser's slot records are read") {
    const Game game = remixed_manor();
    const Json save = parse_json(opening_save(game));
    CHECK(read_save(game, JsonObject{{"meta", JsonObject()}, {"envelope", save}}).report.schema == 4);
    CHECK(read_save(game, JsonObject{{"meta", JsonObject()}, {"state", save["state"]}}).state.room == "hall");
}

TEST_CASE("slots are saved and listed and cleared") {
    using Status = SlotSummary::Status;
    const TempDir folder;
    const Game game = remixed_manor();
    const Json world = daily_world(game);
    SaveSlots slots(game, folder.path(), 3);
    slots.save(autosave_slot, opening_save(game, 5));
    slots.save(autosave_slot, opening_save(game, 6));
    folder.write("slot-1.json", opening_save(in_world(game, Field(world))));
    folder.write("slot-2.json", "{");

    const auto listed = slots.list();
    REQUIRE(listed.size() == 4);
    CHECK((listed[0].status == Status::ready && listed[0].room == "hall" && listed[0].saved_at_ms == 6));
    CHECK(listed[1].status == Status::other_world);
    CHECK(listed[2].status == Status::unreadable);
    CHECK_CONTAINS(listed[2].message, "slot-2.json");
    CHECK(listed[3].status == Status::empty);
    CHECK_THROWS_AS(slots.load(1), WorldMismatch);
    CHECK(error_of([&] { slots.load(4); }) == "there is no slot 4; the last is 3");
    CHECK_CONTAINS(error_of([&] { slots.save(autosave_slot, "{}"); }), "the save for autosave: v: ");
    CHECK(folder.read("auto.json") == opening_save(game, 6));

    folder.write("auto.json", "");
    const SlotSave recovered = slots.load(autosave_slot).value();
    CHECK(recovered.report.saved_at_ms == 5);
    CHECK_CONTAINS(recovered.warnings.at(0), "went back to");
    slots.clear(autosave_slot);
    CHECK_FALSE(slots.load(autosave_slot));
    CHECK_FALSE(folder.exists("auto.json.previous"));
}

TEST_CASE("an exported save is imported unchanged into the first empty slot") {
    const TempDir folder;
    const Game old_game = read_game(manor_json());
    SaveSlots old_slots(old_game, folder.path(), 2);
    old_slots.save(1, opening_save(old_game));
    const std::string path = folder / "export.json";
    CHECK_CONTAINS(error_of([&] { old_slots.export_file(2, path); }), "slot 2: is empty");
    CHECK_CONTAINS(error_of([&] { old_slots.export_file(1, folder / "none/x.json"); }), "none/x.json");
    old_slots.export_file(1, path);

    const Game game = read_game(
        manor_json(R"({"saveVersion": 2, "migrations": [{"from": 1, "renameItem": {"key": "lamp"}}]})"));
    SaveSlots slots(game, folder.path(), 2);
    const SlotSave imported = slots.import_file(path);
    CHECK(imported.slot == 2);
    CHECK(imported.state.inventory == Strings{"lamp"});
    CHECK(imported.report.migrations.at(0).changes == Strings{R"(renamed item "key" to "lamp")"});
    CHECK(folder.read("slot-2.json") == opening_save(old_game));
    CHECK(folder.read("export.json") == opening_save(old_game));

    CHECK_CONTAINS(error_of([&] { slots.import_file(path); }), "no slot is empty");
    CHECK(slots.import_file(path, 1).slot == 1);
    const std::string newer = folder.write("newer.json", opening_save(game));
    CHECK_CONTAINS(error_of([&] { old_slots.import_file(newer, 1); }), "newer.json: save version 2 cannot");
    CHECK(folder.read("slot-1.json") == opening_save(old_game));
}

TEST_CASE("a store that loses a write or a removal is reported") {
    const TempDir folder;
    const Game game = read_game(manor_json());
    SaveSlots slots(game, [](int) { return std::make_unique<ForgetfulStore>(); });
    const std::string path = folder.write("export.json", opening_save(game));
    CHECK(error_of([&] { slots.save(1, opening_save(game)); }) ==
          "slot 1: does not read back as it was written");
    CHECK(error_of([&] { slots.import_file(path, 2); }) == "slot 2: does not read back as it was written");
    CHECK(error_of([&] { slots.clear(autosave_slot); }) == "autosave: is still there after being removed");
}

}  // namespace reality::test
