#include "reality/codec/crypto/crypto.hpp"

#include <cstring>

#include <sodium.h>

#include "reality/codec/error.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::inline codec {
namespace {

void start_sodium() {
    static const bool started = sodium_init() >= 0;
    if (!started) throw Error("libsodium cannot start: the system gives no random bytes");
}

const unsigned char* input(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.empty() ? "" : bytes.data());
}

unsigned char* output(std::string& bytes) {
    return reinterpret_cast<unsigned char*>(bytes.data());
}

}  // namespace

std::string sha256(std::string_view bytes) {
    std::string hash(crypto_hash_sha256_BYTES, '\0');
    crypto_hash_sha256(output(hash), input(bytes), bytes.size());
    return hash;
}

std::string sha256_hex(std::string_view bytes) {
    return to_hex(sha256(bytes));
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
    return Hmac(key).of(bytes);
}

Hmac::Hmac(std::string_view key) {
    crypto_auth_hmacsha256_state state;
    static_assert(sizeof state <= sizeof keyed_state_);
    crypto_auth_hmacsha256_init(&state, input(key), key.size());
    std::memcpy(keyed_state_.data(), &state, sizeof state);
}

std::string Hmac::of(std::string_view bytes) const {
    crypto_auth_hmacsha256_state state;
    std::memcpy(&state, keyed_state_.data(), sizeof state);
    std::string mac(crypto_auth_hmacsha256_BYTES, '\0');
    crypto_auth_hmacsha256_update(&state, input(bytes), bytes.size());
    crypto_auth_hmacsha256_final(&state, output(mac));
    return mac;
}

std::uint64_t short_hash(std::string_view key, std::string_view bytes) {
    if (key.size() != crypto_shorthash_KEYBYTES) throw Error("a short hash takes a key of 16 bytes");
    std::array<unsigned char, crypto_shorthash_BYTES> hash{};
    crypto_shorthash(hash.data(), input(bytes), bytes.size(), input(key));
    std::uint64_t value = 0;
    for (const unsigned char byte : hash) value = value << 8 | byte;
    return value;
}

bool equals_in_constant_time(std::string_view left, std::string_view right) {
    return left.size() == right.size() && sodium_memcmp(input(left), input(right), left.size()) == 0;
}

std::string random_bytes(std::size_t count) {
    start_sodium();
    std::string bytes(count, '\0');
    randombytes_buf(bytes.data(), count);
    return bytes;
}

std::string random_secret() {
    return to_base64url(random_bytes(32));
}

std::string seal(std::string_view secret, std::string_view bytes) {
    const std::string nonce = random_bytes(crypto_secretbox_NONCEBYTES);
    std::string box(crypto_secretbox_MACBYTES + bytes.size(), '\0');
    crypto_secretbox_easy(output(box), input(bytes), bytes.size(), input(nonce),
                          input(hmac_sha256(secret, "seal")));
    return nonce + box;
}

std::optional<std::string> unseal(std::string_view secret, std::string_view sealed) {
    if (sealed.size() < crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES) return std::nullopt;
    const std::string_view box = sealed.substr(crypto_secretbox_NONCEBYTES);
    std::string bytes(box.size() - crypto_secretbox_MACBYTES, '\0');
    if (crypto_secretbox_open_easy(output(bytes), input(box), box.size(), input(sealed),
                                   input(hmac_sha256(secret, "seal"))) != 0)
        return std::nullopt;
    return bytes;
}

SigningKey::SigningKey(std::string_view seed) {
    if (seed.size() != seed_bytes) throw Error("an Ed25519 seed has 32 bytes");
    start_sodium();
    std::array<unsigned char, public_key_bytes> unused{};
    crypto_sign_seed_keypair(unused.data(), secret_.data(), input(seed));
}

SigningKey SigningKey::generate() {
    return SigningKey(random_bytes(seed_bytes));
}

std::string SigningKey::sign(std::string_view message) const {
    std::string signature(crypto_sign_BYTES, '\0');
    crypto_sign_detached(output(signature), nullptr, input(message), message.size(), secret_.data());
    return signature;
}

std::string SigningKey::seed() const {
    return {secret_.begin(), secret_.begin() + seed_bytes};
}
std::string SigningKey::public_key() const {
    return {secret_.begin() + seed_bytes, secret_.end()};
}

bool verify_ed25519(std::string_view public_key, std::string_view message, std::string_view signature) {
    start_sodium();
    return public_key.size() == crypto_sign_PUBLICKEYBYTES && signature.size() == crypto_sign_BYTES &&
           crypto_sign_verify_detached(input(signature), input(message), message.size(), input(public_key)) ==
               0;
}

}  // namespace reality::inline codec
