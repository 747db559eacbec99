#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Hashes, signatures and randomness, from libsodium. Results are raw bytes unless the name says otherwise.
namespace reality::inline codec {

std::string sha256(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

/// The same for many texts under one key, at half the cost for a short one.
class Hmac {
public:
    explicit Hmac(std::string_view key);
    std::string of(std::string_view bytes) const;

private:
    alignas(8) std::array<unsigned char, 208> keyed_state_{};
};

/// SipHash-2-4 under a 16-byte key: for tables that outsiders must not be able to crowd.
std::uint64_t short_hash(std::string_view key, std::string_view bytes);

/// Takes the same time wherever the texts differ. Their lengths are not hidden.
bool equals_in_constant_time(std::string_view left, std::string_view right);

std::string random_bytes(std::size_t count);
/// 32 random bytes as 43 characters of base64url.
std::string random_secret();

/// XSalsa20-Poly1305 with a random nonce, under a key made from `secret`.
std::string seal(std::string_view secret, std::string_view bytes);
/// Nothing under another secret, or when it has been changed.
std::optional<std::string> unseal(std::string_view secret, std::string_view sealed);

/// An Ed25519 key pair.
class SigningKey {
public:
    static constexpr std::size_t seed_bytes = 32;
    static constexpr std::size_t public_key_bytes = 32;

    /// Throws `Error` unless the seed is 32 bytes.
    explicit SigningKey(std::string_view seed);
    static SigningKey generate();

    std::string sign(std::string_view message) const;
    std::string seed() const;
    std::string public_key() const;

private:
    std::array<unsigned char, seed_bytes + public_key_bytes> secret_{};
};

/// Strict Ed25519: a key or signature of the wrong size, or of small order, is false.
bool verify_ed25519(std::string_view public_key, std::string_view message, std::string_view signature);

}  // namespace reality::inline codec
