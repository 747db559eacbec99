#include "reality/connectors/kit/source.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/kit/contract/contract.hpp"
#include "reality/platform/files.hpp"

namespace reality {
namespace {

// Half of the bridge's default limit. A bridge with a lower one says 413, and gets smaller requests.
constexpr std::size_t events_bytes_per_request = 512 << 10;
constexpr std::size_t manifest_file_bytes_max = 8 << 20;
constexpr std::size_t unreported_rejections_max = 100;

EventResult read_event_result(const Json& result) {
    // An outcome from a later release is still an answer; it counts as having had no effect.
    return {.outcome = outcome_from_code(result["outcome"].text()).value_or(EventOutcome::no_rule),
            .message = std::string(result["message"].text()),
            .signal = std::string(result["signal"].text()),
            .player_id = std::string(result["playerId"].text()),
            .sequence = result["sequence"].integer().value_or(0),
            .is_reply = result["replied"] == true};
}

bool fits_one_request(std::span<const std::string> events) {
    if (events.size() > events_per_request_max) return false;
    std::size_t bytes = 0;
    for (const std::string& event : events) bytes += event.size();
    return events.size() <= 1 || bytes <= events_bytes_per_request;
}

}  // namespace

JsonObject event_result_json(const EventResult& result) {
    JsonObject json{{"outcome", outcome_code(result.outcome)}, {"message", result.message}};
    if (!result.signal.empty()) json.set("signal", result.signal);
    if (!result.player_id.empty()) json.set("playerId", result.player_id);
    if (result.sequence != 0) json.set("sequence", result.sequence);
    if (result.is_reply) json.set("replied", true);
    return json;
}

Source::Source(SourceSettings settings)
    : settings_(std::move(settings)), status_(settings_.name), caller_(settings_, stop_, status_) {}

Field Source::load_options(const OptionSpecs& specs) {
    settings_.options = read_options(options(), specs, settings_.folder);
    return options();
}

std::vector<EventResult> Source::hand_over_all(std::span<const Event> events,
                                               const std::optional<Json>& checkpoint,
                                               const Waiting& waiting) {
    if (checkpoint && exact_json(*checkpoint).size() > source_checkpoint_bytes_max)
        throw Error("a checkpoint may have " + std::to_string(source_checkpoint_bytes_max) +
                    " bytes at most");
    std::vector<std::string> texts;
    texts.reserve(events.size());
    for (const Event& event : events) texts.push_back(exact_json(event_json(event)));

    // One limit for all the requests that this takes.
    const std::int64_t start_ms = steady_clock_ms();
    const Waiting throughout{.meanwhile = [&] {
        if (waiting.limit_ms && steady_clock_ms() - start_ms >= *waiting.limit_ms)
            throw Unanswered("the bridge has not answered");
        if (waiting.meanwhile) waiting.meanwhile();
    }};
    std::vector<EventResult> results;
    send(texts, checkpoint, throughout, results);
    for (const EventResult& result : results) {
        status_.count_outcome(result.outcome);
        if (result.outcome == EventOutcome::too_large) reject(result.message);
        if (result.outcome == EventOutcome::unreadable) status_.count_rejection(result.message, true);
    }
    return results;
}

void Source::reject(std::string_view reason) {
    status_.count_rejection(reason, false);
    const std::lock_guard lock(rejections_mutex_);
    if (!settings_.is_supervised && unreported_rejections_.size() < unreported_rejections_max)
        unreported_rejections_.push_back(connectors::printable(reason, event_kind_length_max));
}

void Source::report_rejections() {
    std::unique_lock lock(rejections_mutex_);
    const std::vector<std::string> reasons = std::exchange(unreported_rejections_, {});
    lock.unlock();
    if (reasons.empty()) return;
    const std::string body = compact_json(JsonObject{{"rejected", Json::array_of(reasons)}});
    caller_.try_once({route("events"), body, [](const Json&) { return true; }});
}

EventResult Source::hand_over(const Event& event, const std::optional<Json>& checkpoint,
                              const Waiting& waiting) {
    return hand_over_all({&event, 1}, checkpoint, waiting).front();
}

// What the bridge will not take whole is halved, until the one event at fault stands alone.
void Source::send(std::span<const std::string> events, const std::optional<Json>& checkpoint,
                  const Waiting& waiting, std::vector<EventResult>& results) {
    if (events.empty() && !checkpoint) return;
    BridgeAnswer answer;
    if (fits_one_request(events)) {
        std::string body = R"({"events":[)" + join(events, ",") + "]";
        if (checkpoint) body += R"(,"checkpoint":)" + exact_json(*checkpoint);
        const auto is_answer = [&](const Json& json) {
            return json["results"].is_array() && json["results"].as_array().size() == events.size();
        };
        answer = caller_.call({route("events"), body + "}", is_answer}, waiting);
    }
    if (answer.status == 200) {
        for (const Json& result : answer.body["results"].as_array())
            results.push_back(read_event_result(result));
    } else if (events.empty()) {
        throw Error("the bridge refuses the checkpoint: " + in_quotes(answer.body["message"].text()));
    } else if (events.size() == 1 && !checkpoint) {
        const EventOutcome outcome =
            answer.status == 413 ? EventOutcome::too_large : EventOutcome::unreadable;
        results.push_back({.outcome = outcome, .message = std::string(outcome_sentence(outcome))});
    } else {
        const std::size_t half = std::min((events.size() + 1) / 2, events_per_request_max);
        send(events.first(half), std::nullopt, waiting, results);
        send(events.subspan(half), checkpoint, waiting, results);
    }
}

Json Source::checkpoint(const Waiting& waiting) {
    const auto is_answer = [](const Json& json) { return json.find("checkpoint") != nullptr; };
    return caller_.call({route("checkpoint"), "", is_answer}, waiting).body["checkpoint"];
}

std::optional<std::string> Source::linked_player(std::string_view sender, const Waiting& waiting) {
    const auto is_answer = [](const Json& json) { return json.find("playerId") != nullptr; };
    const std::string body = compact_json(JsonObject{{"sender", sender}});
    const BridgeAnswer answer = caller_.call({route("sender"), body, is_answer}, waiting);
    if (!answer.body["playerId"].is_string()) return std::nullopt;
    return answer.body["playerId"].as_string();
}

Manifest Source::manifest(const Waiting& waiting) {
    const auto is_answer = [](const Json& json) { return json["manifest"].is_object(); };
    const bool is_served = settings_.manifest_file.empty();
    const Json document = is_served ? caller_.call({"/v1/manifest", "", is_answer}, waiting).body["manifest"]
                                    : read_json_file(settings_.manifest_file, manifest_file_bytes_max);
    return naming_source(is_served ? settings_.bridge_url : settings_.manifest_file, [&] {
        Manifest manifest = read_manifest(Field(document));
        if (!settings_.game_id.empty() && manifest.game_id != settings_.game_id)
            throw Error("the game is " + in_quotes(manifest.game_id) + ", but gameId is " +
                        in_quotes(settings_.game_id));
        return manifest;
    });
}

Json Source::ask(std::string_view route_end, const Json& body, std::string_view list, std::int64_t held_ms,
                 const Waiting& waiting) {
    const auto is_answer = [&](const Json& json) { return json[list].is_array(); };
    BridgeAnswer answer = caller_.call(
        {route(route_end), body.is_null() ? "" : compact_json(body), is_answer, held_ms}, waiting);
    if (answer.status != 200)
        throw Error("the bridge refuses the request: " + in_quotes(answer.body["message"].text()));
    return std::move(answer.body);
}

JsonArray Source::exchange_actions(const JsonObject& request, const Waiting& waiting) {
    const Json* wait_s = request.find("waitS");
    return ask("actions", request, "actions", wait_s ? wait_s->integer().value_or(0) * 1000 : 0,
               waiting)["actions"]
        .as_array();
}

void Source::failing(std::string_view detail) {
    status_.set_trouble(SourceStatus::Side::source, detail.empty() ? "it gives no reason" : detail);
}

std::string Source::route(std::string_view end) const {
    return "/v1/connectors/" + settings_.name + "/" + std::string(end);
}

}  // namespace reality
