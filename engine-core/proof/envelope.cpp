#include "reality/engine-core/proof/envelope.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/play/clock.hpp"
#include "reality/engine-core/play/random.hpp"
#include "reality/engine-core/proof/chain.hpp"
#include "reality/engine-core/proof/evidence.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"

namespace reality::engine {
namespace {

template <typename Check>
void check_shape_as(std::string_view code, Check check) {
    try {
        check();
    } catch (const Error& error) {
        throw RunRefusal(RunVerdict::invalid_replay, code, error.what());
    }
}

void check_hash_text(const Field& field) {
    if (field.string().size() != 64 || !is_lower_hex(field.string()))
        field.expected("64 lower-case hex digits");
}

void check_clock_text(const Field& field) {
    if (field.string().empty() || !std::ranges::all_of(field.string(), is_digit))
        field.expected("a string of decimal digits");
}

void check_timing_shape(const Field& timing, const Field& splits) {
    const auto unless_null = [](const Field& field, auto check) {
        if (!field.json().is_null()) check(field);
    };
    const auto check_number = [](const Field& field) { field.number(); };
    unless_null(timing["rtaMs"], check_number);
    for (const char* clock : {"logicalSteps", "logicalTime", "activeTime"}) check_clock_text(timing[clock]);
    for (const Field& span : timing["excluded"].required().items()) {
        span["kind"].one_of({"pause", "menu", "background", "load", "save"});
        for (const char* member : {"entry", "atMs", "durationMs"}) span[member].number();
    }
    for (const Field& split : splits.items()) {
        read_id(split["id"]);
        for (const char* member : {"entry", "rtaMs"}) unless_null(split[member], check_number);
        for (const char* clock : {"logicalTime", "activeTime"}) unless_null(split[clock], check_clock_text);
    }
}

void check_optional_lists(const Field& root) {
    for (const Field& load : root["loads"].items()) {
        load["before"].integer(0);
        load["from"].integer();
        load["resume"].boolean_or(false);
    }
    root["inputsUsed"].strings();
    for (const Field& proof : root["realitySignals"].items()) {
        for (const char* member : {"id", "signal", "source", "jws", "hash"}) read_id(proof[member]);
        proof["sequence"].integer(1);
        proof["receivedAt"].number();
        proof["verdict"].one_of({"ok", "skipped"});
    }
}

/// From the first version that sealed runs to the last whose rules the engine follows.
bool is_known_engine(std::string_view version) {
    std::vector<std::int64_t> numbers;
    for (const std::string_view part : split(version.substr(0, version.find_first_of("-+")), '.'))
        numbers.push_back(parse_integer(part).value_or(-1));
    return numbers.size() == 3 && std::ranges::min(numbers) >= 0 &&
           numbers >= std::vector<std::int64_t>{4, 1, 14} && numbers < std::vector<std::int64_t>{4, 8, 0};
}

}  // namespace

void refuse_run(RunVerdict verdict, std::string_view code, const Field& place, const std::string& problem) {
    throw RunRefusal(verdict, code, place.path() + ": " + problem);
}

RunEnvelope::RunEnvelope(const Json& document) : root_(document) {
    check_shape_as("envelope-shape", [&] {
        root_["format"].one_of({run_format});
        root_["schema"].required();
    });
    const Json& schema = document["schema"];
    if (schema != 1 && schema != 2)
        refuse_run(RunVerdict::unsupported_version, "schema", root_["schema"],
                   schema.is_number() ? "only 1 and 2 can be read" : "must be the number 1 or 2");
    names_world_ = schema == 2;
    check_shape_as("envelope-shape", [&] {
        read_members();
        canonical_json(document);  // What has no canonical form cannot have been sealed.
    });
    if (!names_world_) return;
    check_shape_as("world-missing", [&] { root_["variant"].object(); });
    check_shape_as("world-shape", [&] {
        check_variant(root_["variant"]);
        if (root_["worldEvidence"]) check_evidence_shape(root_["worldEvidence"]);
    });
}

void RunEnvelope::read_members() {
    std::vector<std::string_view> known{
        "format",      "schema",        "gameId",     "fingerprint",    "engineVersion",
        "prngVersion", "timingVersion", "categoryId", "rulesVersion",   "timing",
        "splits",      "chunks",        "h0",         "finalStateHash", "finalProof",
        "trust",       "loads",         "inputsUsed", "realitySignals", names_world_ ? "runSeed" : "seed"};
    if (names_world_) known.insert(known.end(), {"variant", "worldEvidence"});
    root_.allow_only(known);

    for (const char* member : {"gameId", "engineVersion", "categoryId", "trust"}) read_id(root_[member]);
    for (const char* member : {"prngVersion", "timingVersion", "rulesVersion"}) root_[member].integer();
    for (const char* member : {"h0", "finalStateHash", "finalProof"}) check_hash_text(root_[member]);
    for (const char* component : fingerprint_components) root_["fingerprint"].required()[component].string();
    if (names_world_ || seed()) seed().string();
    check_timing_shape(root_["timing"].required(), root_["splits"].required());
    check_optional_lists(root_);
    for (const Field& chunk : root_["chunks"].required().items()) {
        chunk["index"].integer();
        check_hash_text(chunk["prevHash"]);
        check_hash_text(chunk["hash"]);
        for (const Field& entry : chunk["entries"].required().items()) entries_.push_back(read_entry(entry));
    }
    if (entries_.empty()) root_["chunks"].fail("holds no entry");
}

std::string RunEnvelope::entry_path(std::size_t index) {
    return "chunks[" + std::to_string(index / chunk_entries) + "].entries[" +
           std::to_string(index % chunk_entries) + "]";
}

void RunEnvelope::check_versions() const {
    const auto expect = [&](bool is_known, std::string_view code, const Field& version, const char* known) {
        if (!is_known)
            refuse_run(RunVerdict::unsupported_version, code, version,
                       compact_json(version.json()) + " cannot be replayed here, only " + known);
    };
    expect(root_["prngVersion"].integer() == generator_version, "prng-version", root_["prngVersion"], "1");
    expect(root_["timingVersion"].integer() == timing_version, "timing-version", root_["timingVersion"], "1");
    expect(is_known_engine(root_["engineVersion"].string()), "engine-version", root_["engineVersion"],
           "4.1.14 to 4.7");
}

void RunEnvelope::check_chunks() const {
    const auto refuse = [](const Field& place, const std::string& problem) {
        refuse_run(RunVerdict::invalid_replay, "chunk-order", place, problem);
    };
    const std::vector<Field> chunks = root_["chunks"].items();
    for (std::size_t index = 0; index < chunks.size(); ++index) {
        const Field& chunk = chunks[index];
        const Field previous = index == 0 ? root_["h0"] : chunks[index - 1]["hash"];
        const std::size_t size = chunk["entries"].json().as_array().size();
        if (chunk["index"].json() != index) refuse(chunk["index"], "must be " + std::to_string(index));
        if (chunk["prevHash"].json() != previous.json())
            refuse(chunk["prevHash"], "is not " + previous.path());
        if (size > chunk_entries || (size < chunk_entries && index + 1 < chunks.size()))
            refuse(chunk["entries"],
                   "a chunk has " + std::to_string(chunk_entries) + " entries; only the last has fewer");
    }
    if (!std::holds_alternative<input::Start>(entries_.front().input))
        throw RunRefusal(RunVerdict::invalid_replay, "envelope-shape",
                         entry_path(0) + ": a run begins with a new game");
}

void RunEnvelope::check_final_proof() const {
    if (final_proof(root_.json()) != root_["finalProof"].string())
        refuse_run(RunVerdict::invalid_replay, "chain", root_["finalProof"],
                   "does not seal this run's times, splits, final state, loads and signals");
}

void RunEnvelope::check_links(const Replay& replay) const {
    std::string chain = root_["h0"].string();
    std::size_t index = 0;
    for (const Field& chunk : root_["chunks"].items()) {
        for (const Json& entry : chunk["entries"].json().as_array())
            chain = link_hash(chain, entry, replay, index++);
        if (chain != chunk["hash"].string())
            refuse_run(RunVerdict::invalid_replay, "chunk-hash", chunk["hash"],
                       "does not seal these entries, with the events and times of their replay");
    }
}

std::optional<std::vector<std::string>> RunEnvelope::sealed_components() const {
    for (unsigned choice = 0; choice < 1U << fingerprint_components.size(); ++choice) {
        std::vector<std::string> components;
        for (std::size_t bit = 0; bit < fingerprint_components.size(); ++bit) {
            if ((choice >> bit & 1U) != 0) components.emplace_back(fingerprint_components[bit]);
        }
        if (opening_hash(root_.json(), components, nullptr) == root_["h0"].string()) return components;
    }
    return std::nullopt;
}

}  // namespace reality::engine
