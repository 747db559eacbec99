// An operator's rules and actions, and the outside text that passes through them.
#include <array>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/csv.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/connectors/providers/twitch.hpp"
#include "reality/connectors/settings/actions.hpp"
#include "reality/connectors/settings/connector.hpp"
#include "reality/tests/fuzz/targets/disk.hpp"
#include "reality/transport/reports/report_book.hpp"

namespace reality::fuzz {
namespace {

// The manifest's signals and reports, `connectors`, `actions`, and an event for the rules.
void fuzz_rules(std::string_view input) {
    const Json document = parse_json(input);
    JsonObject manifest{{"format", "web-scumm-reality-manifest"},
                        {"schema", 1},
                        {"gameId", "game"},
                        {"signals", document["signals"]},
                        {"reports", document["reports"]}};
    config::Settings settings = seed_settings();
    const Json manifest_document = std::move(manifest);
    settings.manifest = read_manifest(Field(manifest_document));
    settings.connectors = Field(document)["connectors"].object();
    settings.actions = Field(document)["actions"].object();
    const auto all = connectors::read_connectors(config::Directory("."),
                                                 config::read_settings(config::settings_json(settings)),
                                                 connectors::Needs::rules_only);
    const Event event = read_event(Field(document["event"]));
    for (const auto& [name, connector] : all) connectors::misfits(connector.rules, event);
}

Inputs rule_seeds() {
    return {
        R"({"signals":[{"id":"a","source":"hook","values":{"n":{"type":"integer","min":0,"max":9},"who":{"type":"text"}}}],
        "reports":[{"id":"r","values":{"bolt":{"type":"text"}}}],
        "connectors":{
          "props":{"type":"mqtt","host":"127.0.0.1","topics":["a/+"],"rules":[
            {"id":"g","where":{"/n":{"gte":1},"/t":"x"},"to":{"pointer":"/p"},"signal":"a","continue":true,"goal":{"reach":2,"distinct":"/n","withinMs":5000}},
            {"id":"c","equals":["1915"],"cooldown":{"ms":60000},"limit":{"count":2},"signal":"a","values":{"n":{"pointer":"/n","divide":10}}}]},
          "live":{"type":"twitch-live","clientId":"c","rewards":[{"title":"Heal","cost":500}],"rules":[
            {"id":"v","kind":"channel.chat.message","command":"!left","vote":{"name":"way","ms":5000},"signal":"a","reply":"Hi {values.who}."}]}},
        "actions":{"lock":{"on":{"report":"r"},"connector":"props","ttlMs":10000,"do":{"topic":"a/{player}","payload":"{values.bolt}"}}},
        "event":{"id":"1","kind":"channel.chat.message","text":"!left 1915","data":{"n":20,"t":"x","p":"b"}}})"};
}

// A connector's type, a `do`, and a text that a player chose.
void fuzz_deed(std::string_view input) {
    const std::string_view type = take_line(input);
    const Json deed = parse_json(take_line(input));
    if (!deed.is_object()) throw Error("the settings take only an object");
    const auto filled_with = [&](const std::string& text) {
        return connectors::fill_in_deed(deed, type,
                                        {.player = text, .code = text, .values = {{"who", text}, {"n", 1}}});
    };
    const Json filled = filled_with(replace_invalid_utf8(input));
    must(filled.as_object().size() == filled_with("a").as_object().size(), "a value adds no member");
    without_refusal([&] { return parse_json(compact_json(filled)); });
}

Inputs deed_seeds() {
    return {
        "mqtt\n"
        R"({"topic":"a/{player}","payload":{"n":"{values.n}","t":"{{values.who}} {code}"}})"
        "\nb/#\"{player}"};
}

void fuzz_twitch_notification(std::string_view input) {
    const auto event = connectors::twitch_channel_event("m", parse_json(input), "1", true);
    if (event) must(!event->id.empty(), "an event has an id");
}

Inputs twitch_notification_seeds() {
    return {
        R"({"subscription":{"type":"channel.chat.message"},"event":{"broadcaster_user_id":"1","chatter_user_id":"2","message_id":"3","badges":[{"set_id":"a"}],"message":{"text":"!left"}}})",
        R"({"subscription":{"type":"channel.channel_points_custom_reward_redemption.add"},"event":{"id":"4","user_id":"2","status":"unfulfilled","user_input":"a","reward":{"id":"5","title":"Heal"}}})"};
}

void fuzz_report_book(std::string_view input) {
    const Json document = parse_json(input);
    const Json written = ReportBook::read(Field(document)).to_json();
    must(without_refusal([&] { return ReportBook::read(Field(written)); }).to_json() == written,
         "waiting reports survive rewriting");
}

Inputs report_book_seeds() {
    ReportBook book("playthrough");
    book.add("opened", {{"count", 1}});
    book.decline(3);
    return {compact_json(book.to_json())};
}

void fuzz_csv_cell(std::string_view input) {
    const std::string cell = csv_text_cell(replace_invalid_utf8(input));
    const std::string_view shown = std::string_view(cell).substr(cell.starts_with('"') ? 1 : 0);
    must(shown.find_first_of("=+-@") != 0, "no cell begins as a formula");
}

Inputs csv_cell_seeds() {
    return {"=1+1", "a,\"b\"\n;-1"};
}

}  // namespace

std::span<const Target> rule_targets() {
    static constexpr auto targets = std::to_array<Target>({
        {"rules", fuzz_rules, rule_seeds},
        {"deed", fuzz_deed, deed_seeds},
        {"twitch", fuzz_twitch_notification, twitch_notification_seeds},
        {"report-book", fuzz_report_book, report_book_seeds},
        {"csv-cell", fuzz_csv_cell, csv_cell_seeds},
    });
    return targets;
}

}  // namespace reality::fuzz
