#pragma once

#include "reality/bridge/tokens/datalog.hpp"

// The keys inside a token: Ed25519, or ECDSA on P-256 with SHA-256.
namespace reality::biscuit {

/// From and to a `PublicKey` message.
PublicKey read_public_key(std::string_view encoded);
std::string write_public_key(const PublicKey& key);

bool verify_signature(const PublicKey& key, std::string_view message, std::string_view signature);
bool is_secret_of(const PublicKey& key, std::string_view secret);

}  // namespace reality::biscuit
