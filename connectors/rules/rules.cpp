#include "reality/connectors/rules/rules.hpp"

#include <algorithm>
#include <set>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/codec/text/words.hpp"
#include "reality/connectors/rules/placeholders.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::connectors {
namespace {

constexpr std::int64_t rule_duration_ms_max = 3650 * day_ms;
constexpr std::size_t reply_length_max = 1500;
// Each of these senders or values takes a row.
constexpr std::int64_t distinct_count_max = 1'000'000;

void read_conditions(const Field& field, Rule& rule) {
    rule.kind = field["kind"].optional_string();
    rule.words = read_rule_words(field["words"]);
    rule.equals = read_rule_words(field["equals"]);
    if (field["equals"] && rule.equals.empty()) field["equals"].fail("lists no text");
    if (const Field command = field["command"]) {
        rule.command = command_word(command.string(1, command_length_max));
        if (rule.command->empty() || trim(command.string()).find(' ') != std::string_view::npos)
            command.expected("one word, such as !open");
    }
    rule.where = read_where(field["where"]);
    if (field["changed"]) rule.changed = read_pointer(field["changed"]);
}

Per read_per(const Field& per) {
    if (!per || per.one_of({"player", "sender", "everyone"}) == "player") return Per::player;
    return per.json() == "sender" ? Per::sender : Per::everyone;
}

RuleLimit read_limit(const Field& field) {
    field.allow_only({"count", "per", "distinct"});
    if (field["distinct"]) field["distinct"].one_of({"sender"});
    return {field["count"].integer(1, field["distinct"] ? distinct_count_max : safe_integer_max),
            read_per(field["per"]), static_cast<bool>(field["distinct"])};
}

Goal read_goal(const Field& field) {
    field.allow_only({"reach", "per", "sum", "distinct", "withinMs"});
    Goal goal{.reach = field["sum"] ? field["reach"].number()
                                    : static_cast<double>(field["reach"].integer(
                                          1, field["distinct"] ? distinct_count_max : safe_integer_max)),
              .per = read_per(field["per"]),
              .within_ms = field["withinMs"].optional_integer(1, rule_duration_ms_max)};
    if (goal.reach < 1e-6 || goal.reach > 1e12) field["reach"].expected("a number from 0.000001 to 10^12");
    if (field["sum"]) goal.sum = read_pointer(field["sum"]);
    if (const Field distinct = field["distinct"])
        goal.distinct = distinct.json() == "sender" ? "sender" : read_pointer(distinct);
    return goal;
}

void read_state(const Field& field, const Manifest& manifest, Rule& rule) {
    for (const Field& stage : field["after"].items()) {
        const std::string& name = rule.after.emplace_back(stage.string());
        if (!manifest.sources.contains(name) && !manifest.reports.contains(name))
            stage.fail(in_quotes(stage.string()) + " is not declared in the game's manifest");
    }
    rule.needs_connection = field["whileConnected"].boolean_or(false);
    if (field["limit"]) rule.limit = read_limit(field["limit"]);
    if (field["goal"]) rule.goal = read_goal(field["goal"]);
    if (const Field cooldown = field["cooldown"]) {
        cooldown.allow_only({"ms", "per"});
        rule.cooldown = {cooldown["ms"].integer(1, rule_duration_ms_max), read_per(cooldown["per"])};
    }
    if (const Field vote = field["vote"]) {
        vote.allow_only({"name", "ms", "per"});
        rule.vote = {wire::read_ident(vote["name"]), vote["ms"].integer(1, rule_duration_ms_max),
                     read_per(vote["per"])};
        if (rule.goal)
            vote.fail("cannot stand beside a goal; make two rules, and give the first \"continue\"");
    }
    if (field["id"]) rule.id = wire::read_ident(field["id"]);
    if (rule.keeps_state() && rule.id.empty())
        field["id"].fail(
            "is missing; a rule with a limit, a cooldown, a goal or a vote keeps its state under one");
}

void read_recipient(const Field& to, Rule& rule) {
    if (!to || to.json() == "sender") return;
    if (to.json() == "everyone") {
        rule.recipient = Rule::Recipient::everyone;
        return;
    }
    if (!to.json().is_object() || to.object().size() != 1)
        to.expected(R"("sender", "everyone", {"player": NAME}, {"pointer": POINTER} or {"linked": POINTER})");
    to.allow_only({"player", "pointer", "linked"});
    rule.recipient = to["player"]    ? Rule::Recipient::player
                     : to["pointer"] ? Rule::Recipient::pointer
                                     : Rule::Recipient::linked;
    rule.player = to["player"] ? wire::read_ident(to["player"]) : read_pointer(to.members().front());
}

bool is_numeric(const ValueDeclaration& declared) {
    return declared.type == ValueDeclaration::Type::integer ||
           declared.type == ValueDeclaration::Type::number;
}

void read_value_source(const Field& field, ValueSource& source) {
    if (!field.json().is_object()) {
        source.literal = source.declared.read(field);
        return;
    }
    field.allow_only({"pointer", "divide"});
    source.pointer = read_pointer(field["pointer"]);
    if (!field["divide"]) return;
    if (!is_numeric(source.declared))
        field["divide"].fail("is for a number, but this is " + source.declared.in_words());
    source.divisor = field["divide"].number();
    if (source.divisor <= 0) field["divide"].expected("a number above 0");
}

void read_signal(const Field& field, const Manifest& manifest, Rule& rule) {
    if (!field["signal"] && field["reply"]) {
        for (const char* key : {"values", "delayMs", "ttlMs", "retain", "vote"}) {
            if (field[key]) field[key].fail("has a meaning only with a signal");
        }
        return;
    }
    read_rule_signal(field["signal"], manifest, rule);
    const ValueDeclarations& declared = values_declared_for(manifest.values, rule.signal);
    for (const Field& value : field["values"].members())
        read_value_source(value, rule.values.at(&declaration_of(value, declared) - declared.data()));
    rule.delay_ms = field["delayMs"].optional_integer(0, rule_duration_ms_max).value_or(0);
    rule.ttl_ms = field["ttlMs"].optional_integer(1, rule_duration_ms_max);
    rule.retains = field["retain"].boolean_or(false);
    if (rule.retains && rule.recipient != Rule::Recipient::everyone)
        field["retain"].fail(R"(needs "to": "everyone")");
}

Rule read_rule(const Field& field, const Manifest& manifest) {
    field.allow_only({"id",     "kind",           "words",   "equals",   "command", "where", "changed",
                      "after",  "whileConnected", "limit",   "cooldown", "goal",    "vote",  "to",
                      "signal", "values",         "delayMs", "ttlMs",    "retain",  "reply", "continue"});
    Rule rule{.has_default_recipient = !field["to"], .continues = field["continue"].boolean_or(false)};
    read_conditions(field, rule);
    read_state(field, manifest, rule);
    read_recipient(field["to"], rule);
    if (rule.needs_connection && rule.recipient == Rule::Recipient::everyone)
        field["whileConnected"].fail("is about one player; give a broadcast a short ttlMs instead");
    read_signal(field, manifest, rule);
    if (field["reply"]) {
        rule.reply = field["reply"].string(1, reply_length_max);
        check_placeholders(field["reply"], values_declared_for(manifest.values, rule.signal));
    }
    return rule;
}

// Providers give numbers and flags as text, ids as numbers, and choices as a viewer typed them.
Json as_declared_type(const Json& found, const ValueSource& source) {
    const ValueDeclaration& declared = source.declared;
    if (is_numeric(declared)) {
        const auto number = number_in(found);
        // The nudge keeps 0.3 / 0.1 from being rounded down to 2.
        const double nudge =
            declared.type == ValueDeclaration::Type::integer && source.divisor != 1 ? 1e-9 : 0;
        return number ? Json(*number / source.divisor + nudge) : Json();
    }
    if (declared.type == ValueDeclaration::Type::boolean)
        return found == "true" || found == "false" ? Json(found == "true") : found;
    Json text = found.is_number() ? Json(exact_json(found)) : found;
    if (declared.type == ValueDeclaration::Type::text || !declared.nearest(text).is_null()) return text;
    const std::string typed = fold_words(text.text());
    const auto choice = std::ranges::find(declared.choices, typed, fold_words);
    return typed.empty() || choice == declared.choices.end() ? Json() : Json(*choice);
}

}  // namespace

bool Rule::needs_player() const {
    const auto is_per_player = [](const auto& state) { return state && state->per == Per::player; };
    if (!after.empty() || needs_connection) return true;
    return recipient != Recipient::everyone &&
           (!signal.empty() || is_per_player(limit) || is_per_player(cooldown) || is_per_player(goal));
}

void read_rule_signal(const Field& signal, const Manifest& manifest, Rule& rule) {
    rule.signal = signal.string();
    const auto declared = manifest.sources.find(rule.signal);
    if (declared == manifest.sources.end())
        signal.fail(in_quotes(rule.signal) + " is not declared in the game's manifest");
    rule.source = declared->second;
    for (const ValueDeclaration& value : values_declared_for(manifest.values, rule.signal))
        rule.values.push_back({value});
}

std::vector<std::string> read_rule_words(const Field& words) {
    std::vector<std::string> folded;
    for (const Field& word : words.items()) {
        if (folded.emplace_back(fold_words(word.string())).empty())
            word.expected("a letter, a digit or an emoji");
    }
    return folded;
}

std::vector<Rule> read_rules(const Field& field, const Manifest& manifest) {
    std::vector<Rule> rules;
    std::set<std::string> ids;
    for (const Field& written : field.items()) {
        const Rule& rule = rules.emplace_back(read_rule(written, manifest));
        if (!rule.id.empty() && !ids.insert(rule.id).second)
            written["id"].fail(in_quotes(rule.id) + " is an earlier rule's too");
    }
    return rules;
}

std::map<EventOutcome, std::string> read_replies(const Field& field) {
    std::map<EventOutcome, std::string> replies;
    for (const Field& reply : field.members()) {
        const auto outcome = outcome_from_code(reply.key());
        if (!outcome) reply.fail("is no outcome; those are such as no-rule, linked and too-early");
        if (*outcome > EventOutcome::unverified || *outcome == EventOutcome::backlog_full)
            reply.fail("is an outcome that no sender is told");
        replies[*outcome] = reply.string(0, reply_length_max);
        check_placeholders(reply, {});
        if (*outcome == EventOutcome::link_code && reply.string().find("{code}") == std::string::npos)
            reply.fail("lacks {code}");
    }
    return replies;
}

std::string named_recipient(const Rule& rule, const Event& event) {
    if (rule.recipient == Rule::Recipient::player) return rule.player;
    const Json& found = value_at(event.data, rule.player);
    return found.is_number() ? exact_json(found) : std::string(trim(found.text()));
}

JsonObject values_for(const Rule& rule, const Event& event) {
    JsonObject values;
    for (const ValueSource& source : rule.values) {
        Json value =
            source.pointer
                ? source.declared.nearest(as_declared_type(value_at(event.data, *source.pointer), source))
                : source.literal;
        if (value.is_null()) value = source.declared.fallback;
        if (!value.is_null()) values.set(source.declared.name, std::move(value));
    }
    return values;
}

}  // namespace reality::connectors
