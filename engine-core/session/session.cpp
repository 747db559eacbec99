#include "reality/engine-core/session/session.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/save/state.hpp"

namespace reality::engine {
namespace {

constexpr auto journal_kinds = std::to_array<std::string_view>(
    {"loadMade", "sessionStarted", "roomEntered", "itemAcquired", "itemLost", "flagChanged", "playerSwitched",
     "objectiveCompleted", "endingReached", "reportMade", "saveMade"});
constexpr auto start_kinds = std::to_array<std::string_view>({"new", "load", "checkpoint"});

SignalInput read_external(const Field& field) {
    return {.id = read_id(field["id"]),
            .sequence = field["sequence"].integer(1),
            .signal = read_id(field["signal"]),
            .player_id = field["playerId"] ? std::optional(field["playerId"].string(1, player_id_length_max))
                                           : std::nullopt,
            .skipped = field["skipped"].optional_string(),
            .source = field["source"].string_or(""),
            .received_at_ms = field["receivedAt"].optional_integer().value_or(0),
            .evidence_hash = field["evidenceHash"].optional_string(),
            .values = read_plain_values(field["values"])};
}

Input read_input(const Field& field) {
    if (field["start"]) {
        field["start"].one_of({"new"});
        return input::Start{};
    }
    if (field["act"]) return input::Act{read_action(field["act"]), field["aborted"].boolean_or(false)};
    if (field["travel"]) return input::Travel{read_id(field["travel"])};
    if (field["map"]) return input::OpenMap{};
    if (field["switch"]) return input::Switch{read_id(field["switch"])};
    if (field["step"]) return input::Step{read_id(field["step"])};
    if (field["script"]) {
        read_commands(field["script"], "script");
        return input::Script{field["script"].json()};
    }
    if (field["enter"]) return input::Enter{read_id(field["enter"])};
    if (field["timer"]) return input::Timer{read_id(field["timer"])};
    if (field["external"]) return read_external(field["external"]);
    if (field["world"]) return input::Ticks{field["world"].integer(0)};
    if (field["routeDo"]) return input::RouteDo{read_id(field["routeDo"])};
    field.fail(
        "names no input: start, act, travel, map, switch, step, script, enter, timer, external, world or "
        "routeDo");
}

InputRecord read_input_record(const Field& field) {
    InputRecord record{.ran = field["ran"].strings(),
                       .skip_at = field["skipAt"].optional_integer(0),
                       .unguided = field["unguided"].boolean_or(false)};
    for (const Field& pick : field["picks"].items())
        record.picks.push_back(static_cast<std::size_t>(std::min<std::uint64_t>(pick.integer(0), SIZE_MAX)));
    for (const Field& place : field["maps"].items())
        record.maps.push_back(place.json().is_null() ? std::nullopt : std::optional(place.string()));
    for (const Field& result : field["mg"].items())
        record.minigame_results.push_back(result.json().is_null() ? "" : result.string());
    for (const Field& draw : field["rnd"].items()) {
        if (draw.number() < 0 || draw.number() >= 1) draw.expected("a number in [0, 1)");
        record.draws.push_back(draw.number());
    }
    for (const Field& count : field["wt"].items()) record.ticks.push_back(count.integer(0));
    return record;
}

struct InputWriter {
    JsonObject operator()(const input::Start&) const { return {{"start", "new"}}; }
    JsonObject operator()(const input::Act& act) const {
        JsonObject action{{"verb", act.action.verb}, {"a", act.action.a}};
        action.set_present("b", act.action.b);
        JsonObject entry{{"act", std::move(action)}};
        if (act.aborted) entry.set("aborted", true);
        return entry;
    }
    JsonObject operator()(const input::Travel& travel) const { return {{"travel", travel.place}}; }
    JsonObject operator()(const input::OpenMap&) const { return {{"map", true}}; }
    JsonObject operator()(const input::Switch& change) const { return {{"switch", change.player}}; }
    JsonObject operator()(const input::Step& step) const { return {{"step", step.script}}; }
    JsonObject operator()(const input::Script& script) const { return {{"script", script.commands}}; }
    JsonObject operator()(const input::Enter& enter) const { return {{"enter", enter.room}}; }
    JsonObject operator()(const input::Timer& timer) const { return {{"timer", timer.timer}}; }
    JsonObject operator()(const input::Ticks& ticks) const { return {{"world", ticks.count}}; }
    JsonObject operator()(const input::RouteDo& step) const { return {{"routeDo", step.script}}; }
    JsonObject operator()(const SignalInput& signal) const {
        JsonObject external{{"id", signal.id},
                            {"sequence", signal.sequence},
                            {"signal", signal.signal},
                            {"source", signal.source},
                            {"receivedAt", signal.received_at_ms}};
        external.set_present("playerId", signal.player_id);
        external.set_present("evidenceHash", signal.evidence_hash);
        if (!signal.values.empty()) external.set("values", signal.values);
        external.set_present("skipped", signal.skipped);
        return {{"external", std::move(external)}};
    }
};

template <typename Items, typename Write = std::identity>
void set_list(JsonObject& object, std::string key, const Items& items, Write write = {}) {
    JsonArray list;
    for (const auto& item : items) list.emplace_back(write(item));
    if (!list.empty()) object.set(std::move(key), std::move(list));
}

SessionStart read_session_start(const Field& field) {
    const auto kind = std::ranges::find(start_kinds, field["kind"].one_of({"new", "load", "checkpoint"}));
    SessionStart start{static_cast<SessionStart::Kind>(kind - start_kinds.begin())};
    if (start.kind == SessionStart::Kind::checkpoint) start.checkpoint = read_id(field["id"]);
    start.continued = start.kind == SessionStart::Kind::load && field["continued"].boolean_or(false);
    start.objectives = read_ids(field["objectives"]);
    return start;
}

JsonObject session_start_json(const SessionStart& start) {
    JsonObject json{{"kind", start_kinds.at(static_cast<std::size_t>(start.kind))}};
    if (start.kind == SessionStart::Kind::checkpoint) json.set("id", start.checkpoint);
    if (start.continued) json.set("continued", true);
    set_list(json, "objectives", start.objectives);
    return json;
}

/// Events of a kind that this engine does not know are dropped.
std::vector<JournalEvent> read_journal(const Field& list) {
    std::vector<JournalEvent> journal;
    for (const Field& field : list.items()) {
        JournalEvent event{field["kind"].string(), field.object(),
                           field["seq"].optional_integer().value_or(0)};
        for (const std::string_view key : {"seq", "kind", "slot"}) event.fields.erase(key);
        if (std::ranges::count(journal_kinds, event.kind) > 0) journal.push_back(std::move(event));
    }
    return journal;
}

}  // namespace

std::string describe(const Input& input) {
    if (const auto* act = std::get_if<input::Act>(&input)) {
        const auto& [verb, a, b] = act->action;
        return (is_made_of(verb, "_-") && verb.size() < 32 ? verb : in_quotes(verb)) + " " + in_quotes(a) +
               (b ? " " + in_quotes(*b) : "");
    }
    if (const auto* signal = std::get_if<SignalInput>(&input)) return "signal " + in_quotes(signal->signal);
    const JsonObject entry = std::visit(InputWriter(), input);
    const auto& [member, value] = *entry.begin();
    return value.is_string() && member != "start" ? member + " " + in_quotes(value.text()) : member;
}

SessionEntry read_entry(const Field& field) {
    SessionEntry entry{read_input(field), read_input_record(field), field["digest"].optional_string()};
    if (field["t"])
        entry.time_ms = static_cast<std::int64_t>(
            std::clamp(field["t"].number(), 0.0, static_cast<double>(safe_integer_max)));
    const JsonObject known = entry_json(entry).as_object();
    for (const auto& [key, value] : field.object()) {
        if (!known.contains(key)) entry.others.set(key, value);
    }
    return entry;
}

std::vector<SessionEntry> read_entries(const Field& list) {
    std::vector<SessionEntry> entries;
    for (const Field& field : list.items()) entries.push_back(read_entry(field));
    return entries;
}

Session read_session(const Json& document) {
    const Field root(document);
    const Field body = root["session"] ? root["session"] : root;
    if (!body["log"] || !body["start"]) body.fail("not a session file: it needs a log and a start");
    Session session{.game_id = root["game"].string_or(""),
                    .save_version = (body["v"] ? body : root)["v"].optional_integer(0).value_or(0),
                    .start = read_session_start(body["start"]),
                    .log = read_entries(body["log"]),
                    .started_at_ms = body["at"].optional_integer(),
                    .seed = body["seed"].optional_string(),
                    .journal_truncated = root["journalTruncated"].boolean_or(false)};
    if (session.start.kind == SessionStart::Kind::load) read_state(body["base"]);
    if (body["base"]) session.base = body["base"].json();
    if (body["variant"]) {
        check_variant(body["variant"]);
        session.variant = body["variant"].json();
    }
    if (root["journal"]) session.journal = read_journal(root["journal"]);
    return session;
}

Json entry_json(const SessionEntry& entry) {
    JsonObject json = std::visit(InputWriter(), entry.input);
    const InputRecord& record = entry.record;
    json.set_present("t", entry.time_ms);
    set_list(json, "ran", record.ran);
    set_list(json, "picks", record.picks);
    set_list(json, "maps", record.maps, [](const auto& place) { return place ? Json(*place) : Json(); });
    set_list(json, "mg", record.minigame_results,
             [](const std::string& result) { return result.empty() ? Json() : Json(result); });
    set_list(json, "rnd", record.draws);
    set_list(json, "wt", record.ticks);
    json.set_present("skipAt", record.skip_at);
    if (record.unguided) json.set("unguided", true);
    for (const auto& [key, value] : entry.others) json.set(key, value);
    json.set_present("digest", entry.digest);
    return json;
}

Json event_json(const JournalEvent& event) {
    JsonObject json{{"seq", event.sequence}, {"kind", event.kind}};
    for (const auto& [key, value] : event.fields) json.set(key, value);
    return json;
}

std::string session_text(const Session& session, std::int64_t now_ms) {
    JsonObject body{{"v", session.save_version}, {"start", session_start_json(session.start)}};
    if (!session.base.is_null()) body.set("base", session.base);
    body.set("log", JsonArray());
    set_list(body, "log", session.log, entry_json);
    body.set_present("at", session.started_at_ms);
    body.set_present("seed", session.seed);
    if (!session.variant.is_null()) body.set("variant", session.variant);

    JsonObject file{{"kind", "web-scumm-session"},
                    {"game", session.game_id},
                    {"v", session.save_version},
                    {"at", now_ms}};
    file.set("session", std::move(body));
    file.set("trace", JsonArray());
    if (session.journal) {
        file.set("journal", JsonArray());
        set_list(file, "journal", *session.journal, event_json);
    }
    if (session.journal_truncated) file.set("journalTruncated", true);
    return exact_json(std::move(file), 1) + "\n";
}

}  // namespace reality::engine
