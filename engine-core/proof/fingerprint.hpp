#pragma once

#include <array>

#include "reality/codec/json/field.hpp"

namespace reality::engine {

inline constexpr std::array fingerprint_components{"logic", "trustedExtensions", "presentation", "engine"};

/// Four SHA-256 hashes that tell one build of a game from another. One that is not known is empty.
struct Fingerprint {
    std::string logic;
    std::string trusted_extensions;
    std::string presentation;
    std::string engine;

    /// The first 8 digits of each, such as `9d40346c-c06e04d0-????????-20ed5cfb`.
    std::string short_form() const;
    /// As a run holds it.
    Json to_json() const;
};

/// All but `presentation`, which an IR leaves out. Throws `Error` naming the JSON path.
Fingerprint ir_fingerprint(const Json& ir);

/// The components that follow from a game or an IR, by name, and over those the ones that are `given`. That
/// is null, or an object such as a build's site.json, whose `engine` is a version. Throws `Error` naming the
/// member.
JsonObject known_fingerprint(const Json& game, const Json& given);

std::string logic_hash(const Json& ir);
/// `sources` holds the text of the game's own code, by path. Without any, the hash is empty.
std::string trusted_extensions_hash(const JsonObject& sources);
std::string presentation_hash(const Json& asset_manifest, const Json& presentation_fields);
std::string engine_hash(std::string_view engine_version);

/// SHA-256 of a value's canonical JSON after `prefix`, in hex. Every hash of a proof is one of these.
std::string canonical_hash(const Json& value, std::string_view prefix = "");

}  // namespace reality::engine
