// groupings.json and notes.json.
#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/engine-core/authoring/companions.hpp"
#include "reality/engine-core/authoring/review.hpp"

namespace reality::engine {
namespace {

constexpr std::size_t groupings_max = 500;
constexpr std::size_t references_max = 500;
constexpr std::size_t grouping_text_length_max = 200;

IdSet names_in(const Json& ir) {
    const Field root(ir);
    IdSet names;
    for (const char* list : {"rooms", "rules", "scripts"}) {
        for (const Field& item : root[list].items()) names.emplace(item.json()["id"].text());
    }
    for (const Field& entity : root["entities"].items()) names.emplace(entity.json()["key"].text());
    for (const Field& objective : root["objectives"].items())
        names.insert("objective:" + objective["id"].string());
    for (const Field& point : root["world"]["checkpoints"].members())
        names.insert("checkpoint:" + std::string(point.key()));
    return names;
}

const std::string& read_plain_text(const Field& field) {
    const std::string& text = field.string(1, grouping_text_length_max);
    for (std::string_view rest = text; !rest.empty();) {
        if (is_control_or_direction(take_code_point(rest)))
            field.fail("has a control or direction character");
    }
    if (trim(text).empty()) field.fail("is blank");
    return text;
}

void require_first(const Field& id, IdSet& earlier) {
    if (!earlier.insert(id.string()).second) id.fail(in_quotes(id.string()) + " is there twice");
}

void check_grouping(const Field& grouping, const std::optional<IdSet>& names, IdSet& ids,
                    Findings& findings) {
    grouping.object();
    findings.attempt([&] { grouping.allow_only({"id", "kind", "title", "refs"}); });
    findings.attempt([&] {
        const std::string& id = grouping["id"].string(1, 64);
        if (!is_made_of(id, "-") || id != to_lower(id) || id.front() == '-')
            grouping["id"].expected("lower-case letters, digits and -, beginning with a letter or a digit");
        require_first(grouping["id"], ids);
    });
    findings.attempt([&] { grouping["kind"].one_of({"character", "puzzle", "chapter"}); });
    findings.attempt([&] { read_plain_text(grouping["title"]); });
    if (grouping["refs"].required().items().size() > references_max)
        grouping["refs"].fail("has more than " + std::to_string(references_max) + " references");
    IdSet references;
    findings.each_item(grouping["refs"], [&](const Field& reference) {
        if (read_plain_text(reference).find(' ') != std::string::npos) reference.fail("has a space");
        require_first(reference, references);
        if (names && !names->contains(reference.string()))
            reference.fail(in_quotes(reference.string()) + " is not declared in the game");
    });
}

void check_date(const Field& field) {
    const std::string& date = field.string();
    if (!parse_rfc3339(date) && !parse_rfc3339(date + "T00:00:00Z"))
        field.expected("a date such as 2026-10-23T09:00:00.000Z");
}

void check_note(const Field& note, IdSet& ids, Findings& findings) {
    note.object();
    findings.attempt([&] {
        read_id(note["id"]);
        require_first(note["id"], ids);
    });
    for (const char* member : {"about", "author"}) findings.attempt([&] { note[member].string(); });
    findings.attempt([&] {
        if (trim(note["text"].string()).empty()) note["text"].fail("is blank");
    });
    findings.attempt([&] { check_date(note["at"]); });
    if (note["edited"]) findings.attempt([&] { check_date(note["edited"]); });
    note["task"].boolean_or(false);
}

}  // namespace

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
    return std::to_string(count) + " " + std::string(count == 1 ? one : many);
}

FileCheck check_groupings(const Json& document, const Json& ir) {
    const Field root(document);
    const std::optional<IdSet> names = ir.is_null() ? std::nullopt : std::optional(names_in(ir));
    Findings findings;
    IdSet ids;
    findings.attempt([&] { root.allow_only({"groupings"}); });
    findings.attempt([&] {
        if (root["groupings"].required().items().size() > groupings_max)
            root["groupings"].fail("has more than " + std::to_string(groupings_max) + " groupings");
        findings.each_item(root["groupings"],
                           [&](const Field& grouping) { check_grouping(grouping, names, ids, findings); });
        if (!names)
            findings.warning(root["groupings"], "the references were not checked, since no game was given");
    });
    return {counted(ids.size(), "grouping", "groupings"), std::move(findings).take()};
}

FileCheck check_notes(const Json& document) {
    const Field root(document);
    Findings findings;
    IdSet ids;
    findings.each_member(root, [&](const Field& member) {
        if (member.key() != "entries")
            findings.warning(member, "will be dropped when the Studio next writes the file");
    });
    if (document["entries"].is_array()) {
        findings.each_item(root["entries"], [&](const Field& note) { check_note(note, ids, findings); });
    } else if (document.is_object()) {
        findings.warning(root["entries"], "is no list, so the file reads as empty");
    }
    return {counted(ids.size(), "note", "notes"), std::move(findings).take()};
}

}  // namespace reality::engine
