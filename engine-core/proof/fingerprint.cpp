#include "reality/engine-core/proof/fingerprint.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/ir/ir.hpp"
#include "reality/engine-core/play/random.hpp"

namespace reality::engine {

std::string Fingerprint::short_form() const {
    std::vector<std::string> parts{logic, trusted_extensions, presentation, engine};
    for (std::string& part : parts) part.resize(8, '?');
    return join(parts, "-");
}

Json Fingerprint::to_json() const {
    return JsonObject{{"logic", logic},
                      {"trustedExtensions", trusted_extensions},
                      {"presentation", presentation},
                      {"engine", engine}};
}

Fingerprint ir_fingerprint(const Json& ir) {
    const Field root(ir);
    const Field trusted = root["extensions"]["trusted"];
    const std::string code = trusted.string_or("");
    if (!is_made_of(code, "")) trusted.expected("a hash");
    return {.logic = logic_hash(ir),
            .trusted_extensions = code,
            .engine = root["engine"] ? engine_hash(root["engine"].string()) : ""};
}

JsonObject known_fingerprint(const Json& game, const Json& given) {
    const Fingerprint own = ir_fingerprint(ir_of(game));
    JsonObject known{{"logic", own.logic}};
    if (is_ir(game) && game["extensions"].find("trusted") != nullptr)
        known.set("trustedExtensions", own.trusted_extensions);
    if (!own.engine.empty()) known.set("engine", own.engine);
    for (const std::string component : fingerprint_components) {
        if (given.is_null()) break;
        const Field stated = Field(given, "fingerprint")[component];
        if (!stated) continue;
        const std::string& text = stated.string();
        const bool is_hash = text.empty() || (text.size() == 64 && is_lower_hex(text));
        if (!is_hash && component != "engine") stated.expected("64 lower-case hex digits");
        known.set(component, is_hash ? text : engine_hash(text));
    }
    return known;
}

std::string logic_hash(const Json& ir) {
    const Field root(ir);
    JsonObject logic = root.object();
    logic.erase("engine");
    logic.erase("provenance");
    logic.erase("speedrun");  // No part of an IR, but `verify_run` takes it there.
    if (root["extensions"])
        logic.set("extensions", root["extensions"].object()).as_object().set("trusted", "");
    return canonical_hash(std::move(logic));
}

std::string trusted_extensions_hash(const JsonObject& sources) {
    return sources.empty() ? "" : canonical_hash(sources);
}

std::string presentation_hash(const Json& asset_manifest, const Json& presentation_fields) {
    return canonical_hash(JsonObject{{"manifest", asset_manifest}, {"game", presentation_fields}});
}

std::string engine_hash(std::string_view engine_version) {
    return canonical_hash(JsonObject{{"version", engine_version}, {"prngVersion", generator_version}});
}

std::string canonical_hash(const Json& value, std::string_view prefix) {
    return sha256_hex(std::string(prefix) + canonical_json(value));
}

}  // namespace reality::engine
