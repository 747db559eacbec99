#include "reality/bridge/tokens/keys.hpp"

#include <memory>

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "reality/bridge/tokens/message.hpp"
#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/error.hpp"

namespace reality::biscuit {
namespace {

constexpr std::size_t p256_public_key_bytes = 33;
constexpr std::size_t secret_bytes = 32;

template <typename T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*release)(T*)) {
    return {pointer, release};
}

const unsigned char* unsigned_data(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

bool verify_p256(std::string point, std::string_view message, std::string_view signature) {
    std::string curve = SN_X9_62_prime256v1;
    std::array parameters{
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve.data(), 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size()),
        OSSL_PARAM_construct_end()};
    const auto importer = owned(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY* imported = nullptr;
    if (!importer || EVP_PKEY_fromdata_init(importer.get()) != 1 ||
        EVP_PKEY_fromdata(importer.get(), &imported, EVP_PKEY_PUBLIC_KEY, parameters.data()) != 1) {
        return false;
    }
    const auto key = owned(imported, EVP_PKEY_free);
    const auto verifier = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    return verifier && EVP_DigestVerifyInit(verifier.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
           EVP_DigestVerify(verifier.get(), unsigned_data(signature), signature.size(),
                            unsigned_data(message), message.size()) == 1;
}

/// Empty when the secret is no scalar of the curve.
std::string p256_public_key(std::string_view secret) {
    const auto curve = owned(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), EC_GROUP_free);
    const auto scalar =
        owned(BN_bin2bn(unsigned_data(secret), static_cast<int>(secret.size()), nullptr), BN_clear_free);
    if (!curve || !scalar || BN_cmp(scalar.get(), EC_GROUP_get0_order(curve.get())) >= 0) return {};
    const auto point = owned(EC_POINT_new(curve.get()), EC_POINT_free);
    if (!point || EC_POINT_mul(curve.get(), point.get(), scalar.get(), nullptr, nullptr, nullptr) != 1)
        return {};
    std::array<unsigned char, p256_public_key_bytes> bytes{};
    const std::size_t size = EC_POINT_point2oct(curve.get(), point.get(), POINT_CONVERSION_COMPRESSED,
                                                bytes.data(), bytes.size(), nullptr);
    return {bytes.begin(), bytes.begin() + size};
}

}  // namespace

PublicKey read_public_key(std::string_view encoded) {
    const Message message(encoded, "PublicKey", 2);
    PublicKey key{static_cast<Algorithm>(message.number(1, 1)), std::string(message.bytes(2))};
    const std::size_t size =
        key.algorithm == Algorithm::p256 ? p256_public_key_bytes : SigningKey::public_key_bytes;
    if (key.bytes.size() != size) throw Error("a public key has the wrong size");
    return key;
}

std::string write_public_key(const PublicKey& key) {
    return number_field(1, static_cast<std::uint64_t>(key.algorithm)) + bytes_field(2, key.bytes);
}

bool verify_signature(const PublicKey& key, std::string_view message, std::string_view signature) {
    if (key.algorithm == Algorithm::ed25519) return verify_ed25519(key.bytes, message, signature);
    const bool valid = verify_p256(key.bytes, message, signature);
    ERR_clear_error();  // Or the thread's next TLS call would find this failure.
    return valid;
}

bool is_secret_of(const PublicKey& key, std::string_view secret) {
    if (secret.size() != secret_bytes) return false;
    return key.bytes ==
           (key.algorithm == Algorithm::p256 ? p256_public_key(secret) : SigningKey(secret).public_key());
}

}  // namespace reality::biscuit
