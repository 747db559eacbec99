#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include "reality/codec/text/encoding.hpp"
#include "reality/tests/connectors/badges/issuer.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

/// A P-256 key, or an RSA key of this many bits.
class OpenSslKey {
public:
    explicit OpenSslKey(std::size_t rsa_bits = 0)
        : is_rsa_(rsa_bits != 0),
          key_(is_rsa_ ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", rsa_bits)
                       : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
               EVP_PKEY_free) {}

    Json jwk() const {
        if (is_rsa_)
            return JsonObject{
                {"kty", "RSA"}, {"n", to_base64url(part(OSSL_PKEY_PARAM_RSA_N))}, {"e", "AQAB"}};
        return JsonObject{{"kty", "EC"},
                          {"crv", "P-256"},
                          {"x", to_base64url(part(OSSL_PKEY_PARAM_EC_PUB_X))},
                          {"y", to_base64url(part(OSSL_PKEY_PARAM_EC_PUB_Y))}};
    }

    std::string p256_did() const {
        const char parity = (part(OSSL_PKEY_PARAM_EC_PUB_Y).back() & 1) == 0 ? 2 : 3;
        return "did:key:" + to_multibase(std::string("\x80\x24") + parity + part(OSSL_PKEY_PARAM_EC_PUB_X));
    }

    std::string jws(const Json& payload, const JsonObject& header) const {
        const std::string input = jws_input(header, payload);
        const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                              EVP_MD_CTX_free);
        std::vector<unsigned char> signature(512);
        std::size_t size = signature.size();
        EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get());
        REQUIRE(EVP_DigestSign(context.get(), signature.data(), &size,
                               reinterpret_cast<const unsigned char*>(input.data()), input.size()) == 1);
        const unsigned char* start = signature.data();
        if (is_rsa_) return input + "." + to_base64url(std::string(start, start + size));
        const std::unique_ptr<ECDSA_SIG, decltype(&ECDSA_SIG_free)> pair(
            d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(size)), ECDSA_SIG_free);
        return input + "." +
               to_base64url(padded(ECDSA_SIG_get0_r(pair.get())) + padded(ECDSA_SIG_get0_s(pair.get())));
    }

private:
    static std::string padded(const BIGNUM* number) {
        std::string bytes(std::max(32, BN_num_bytes(number)), '\0');
        BN_bn2binpad(number, reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
        return bytes;
    }

    std::string part(const char* name) const {
        BIGNUM* number = nullptr;
        REQUIRE(EVP_PKEY_get_bn_param(key_.get(), name, &number) == 1);
        const std::unique_ptr<BIGNUM, decltype(&BN_free)> owned(number, BN_free);
        return padded(number);
    }

    bool is_rsa_;
    std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_;
};

/// One key, listed as a `did:key`, and two more issuers whose keys each test publishes.
struct College {
    std::string judge_status(const Json& status) {
        return web.judge(key.with_proof(with(credential, {{"credentialStatus", status}})));
    }

    IssuerKey key;
    IssuerKey forger;
    std::string site = "https://college.example/issuer";
    std::string did_web = "did:web:college.example%3A8443:art";
    std::string list_url = "https://lists.example/1";
    Json credential = sample_credential(key.did());
    PaperWeb web{{key.did(), site, did_web}};
};

TEST_CASE_METHOD(College, "a credential is valid only as its listed issuer signed it") {
    const Json proved = key.with_proof(credential);
    CHECK(web.judge(proved) == "valid");
    CHECK(web.judge(key.jws(credential, {{"kid", key.did()}})) == "valid");
    CHECK(web.judge(credential) == "invalid no-proof");
    CHECK(web.judge(with(proved, {{"id", "urn:uuid:2"}})) == "invalid signature");
    CHECK(web.judge(with(proved, {{"@context", "https://other.example"}})) == "invalid signature");
    CHECK(web.judge(forger.with_proof(credential)) == "invalid key-not-issuers");
    CHECK(web.judge(forger.jws(credential, {{"kid", key.did()}})) == "invalid signature");
    CHECK(web.judge(forger.with_proof(sample_credential(forger.did()))) == "invalid issuer-not-listed");
    CHECK(web.judge(key.jws(with(credential, {{"iss", site}}))) == "invalid issuer-mismatch");
    CHECK(web.judge(key.jws(with(credential, {{"type", "VerifiableCredential"}}))) == "invalid not-a-badge");
    CHECK(web.judge(proved, "kit@player.example") == "invalid recipient");
    CHECK(web.judge(key.with_proof(credential, {{"proofPurpose", "authentication"}})) ==
          "invalid proof-purpose");
    CHECK(web.judge(key.jws(credential, {{"crit", JsonArray{"b64"}}})) == "indeterminate proof-unsupported");
    for (const char* algorithm : {"none", "HS256", ""})
        CHECK(web.judge(key.jws(credential, {{"alg", algorithm}})) == "invalid algorithm");
    CHECK(web.fetched.empty());

    CHECK(web.examine(proved).achievement == "urn:shed");
    CHECK(web.examine(forger.with_proof(credential)).achievement.empty());
}

TEST_CASE_METHOD(College, "one good proof among others is enough and an unsupported one never is") {
    const Json rdfc = key.with_proof(credential, {{"cryptosuite", "eddsa-rdfc-2022"}});
    CHECK(web.judge(rdfc) == "indeterminate proof-unsupported");
    const JsonArray proofs{rdfc["proof"], forger.with_proof(credential)["proof"],
                           key.with_proof(credential)["proof"]};
    CHECK(web.judge(with(credential, {{"proof", proofs}})) == "valid");
}

TEST_CASE_METHOD(College, "a holder cannot make one badge pass for two") {
    const Json proved = key.with_proof(with(credential, {{"id", nullptr}}));
    const Json padded = with(proved, {{"proof", JsonArray{JsonObject{}, proved["proof"]}},
                                      {"@context", JsonArray{proved["@context"].as_array()[0], "urn:more"}}});
    CHECK(web.judge(padded) == "valid");
    CHECK(web.examine(padded).fingerprint == web.examine(proved).fingerprint);
    CHECK(web.examine(key.jws(credential)).fingerprint ==
          web.examine(key.with_proof(credential)).fingerprint);

    web.issuers.push_back(forger.did());
    CHECK(web.examine(forger.jws(sample_credential(forger.did()))).fingerprint !=
          web.examine(key.jws(credential)).fingerprint);
}

TEST_CASE_METHOD(College, "a credential's dates count wherever they stand") {
    const auto judge = [&](const JsonObject& changes) {
        return web.judge(key.jws(with(credential, changes)));
    };
    CHECK(judge({{"validFrom", "2027-01-15T08:05:00Z"}}) == "valid");
    CHECK(judge({{"validFrom", "2027-01-15T08:05:01Z"}}) == "invalid not-yet-valid");
    CHECK(judge({{"nbf", 1'900'000'000}}) == "invalid not-yet-valid");
    CHECK(judge({{"validUntil", "2027-01-15T08:00:01Z"}}) == "valid");
    for (const char* end : {"validUntil", "expirationDate"})
        CHECK(judge({{end, "2027-01-15T08:00:00Z"}}) == "expired expired");
    const Json wrapped = JsonObject{{"iss", key.did()}, {"vc", with(credential, {{"issuer", nullptr}})}};
    CHECK(web.judge(key.jws(wrapped)) == "valid");
    CHECK(web.judge(key.jws(with(wrapped, {{"exp", 1'700'000'000}}))) == "expired expired");
    CHECK(web.judge(key.with_proof(credential, {{"expires", "2021-01-01T00:00:00Z"}})) ==
          "invalid proof-dates");
}

TEST_CASE_METHOD(College, "a jwk header counts only when the issuer has that key") {
    CHECK(web.judge(key.jws(credential, {{"jwk", key.jwk()}})) == "valid");
    CHECK(web.judge(forger.jws(credential, {{"jwk", forger.jwk()}})) == "invalid key-not-issuers");

    const Json by_site = sample_credential(site);
    const JsonArray keys{with(key.jwk(), {{"iss", site}}), with(forger.jwk(), {{"iss", site + "2"}})};
    web.serve("https://college.example/.well-known/jwks.json", JsonObject{{"keys", keys}});
    CHECK(web.judge(key.jws(by_site, {{"jwk", key.jwk()}})) == "valid");
    CHECK(web.judge(forger.jws(by_site, {{"jwk", forger.jwk()}})) == "indeterminate key-not-issuers");
    CHECK(web.judge(forger.jws(by_site, {{"jwk", key.jwk()}})) == "invalid signature");
}

TEST_CASE_METHOD(College, "a did:web signs with the keys that its document lists for assertions") {
    const Json by_did = sample_credential(did_web);
    const std::string url = "https://college.example:8443/art/did.json";
    const Json document =
        JsonObject{{"id", did_web},
                   {"verificationMethod",
                    JsonArray{JsonObject{{"id", did_web + "#sign"}, {"publicKeyMultibase", key.multikey()}},
                              JsonObject{{"id", "#login"}, {"publicKeyJwk", forger.jwk()}}}},
                   {"assertionMethod", JsonArray{"#sign"}},
                   {"authentication", JsonArray{"#login"}}};
    const Json proved = key.with_proof(by_did, {{"verificationMethod", did_web + "#sign"}});
    CHECK(web.judge(proved) == "indeterminate document-missing");
    web.serve(url, document);
    CHECK(web.judge(proved) == "valid");
    CHECK(web.judge(key.jws(by_did, {{"jwk", key.jwk()}})) == "valid");
    CHECK(web.judge(forger.jws(by_did, {{"kid", did_web + "#login"}})) == "invalid key-not-issuers");
    CHECK(web.judge(forger.jws(by_did, {{"jwk", forger.jwk()}})) == "invalid key-not-issuers");
    web.serve(url, with(document, {{"id", "did:web:other.example"}}));
    CHECK(web.judge(proved) == "invalid issuer-mismatch");
}

TEST_CASE_METHOD(College, "a site's keys are on its origin unless its profile lists them") {
    const Json by_site = sample_credential(site);
    const std::string url = "https://college.example/keys/1";
    const std::string badge = key.jws(by_site, {{"kid", url}});
    web.serve(url, key.jwk());
    CHECK(web.judge(badge) == "valid");
    web.guard.hosts.emplace_back("cdn.example");
    web.serve("https://cdn.example/key", key.jwk());
    CHECK(web.judge(key.jws(by_site, {{"kid", "https://cdn.example/key"}})) ==
          "indeterminate key-not-issuers");

    web.serve(site, JsonObject{{"id", site}, {"assertionMethod", JsonArray{"https://cdn.example/key"}}});
    CHECK(web.judge(key.jws(by_site, {{"kid", "https://cdn.example/key"}})) == "valid");
    CHECK(web.judge(badge) == "invalid key-not-issuers");
    web.serve(site, "", 503);
    CHECK(web.judge(badge) == "indeterminate document-missing");
}

TEST_CASE_METHOD(College, "each algorithm takes only its own kind of key") {
    const auto judge = [&](const OpenSslKey& signer, const char* algorithm) {
        web.serve("https://college.example/keys",
                  JsonObject{{"keys", JsonArray{key.jwk(), with(signer.jwk(), {{"kid", "k"}})}}});
        return web.judge(signer.jws(sample_credential(site),
                                    {{"alg", algorithm}, {"kid", "https://college.example/keys#k"}}));
    };
    const OpenSslKey p256;
    const OpenSslKey rsa(2048);
    CHECK(judge(p256, "ES256") == "valid");
    CHECK(judge(rsa, "RS256") == "valid");
    CHECK(judge(p256, "RS256") == "invalid signature");
    CHECK(judge(rsa, "EdDSA") == "invalid signature");
    CHECK(judge(OpenSslKey(1024), "RS256") == "invalid signature");

    web.issuers.push_back(p256.p256_did());
    CHECK(web.judge(p256.jws(sample_credential(p256.p256_did()), {{"alg", "ES256"}})) == "valid");
}

TEST_CASE_METHOD(College, "a did:key issuer's status list is fetched from the host that it signed") {
    const Json list = status_list(key.did(), list_url, 13);
    web.serve(list_url, GENERATE(true, false) ? key.with_proof(list) : Json(key.jws(list)));
    CHECK(judge_status(status_entry(list_url, 10)) == "valid");
    CHECK(judge_status(status_entry(list_url, 13)) == "revoked listed-revoked");
    CHECK(judge_status(with(status_entry(list_url, 13), {{"statusPurpose", "suspension"}})) ==
          "revoked suspended");
    JsonArray entries(5, status_entry(list_url, 0));
    entries.push_back(status_entry(list_url, 13));
    CHECK(judge_status(entries) == "revoked listed-revoked");

    web.fetched.clear();
    const Json forged =
        forger.with_proof(with(credential, {{"credentialStatus", status_entry(list_url, 1)}}));
    CHECK(web.judge(forged) == "invalid key-not-issuers");
    CHECK(web.fetched.empty());
    web.guard.follows_issuers = false;
    CHECK(judge_status(status_entry(list_url, 10)) == "indeterminate url-refused");
}

TEST_CASE_METHOD(College, "a status that cannot be established is indeterminate") {
    const Json list = status_list(key.did(), list_url, 13);
    const Json entry = status_entry(list_url, 0);
    const auto judge = [&](const Json& served) {
        web.serve(list_url, served);
        return judge_status(entry);
    };
    const auto with_subject = [&](const JsonObject& changes) {
        return key.jws(with(list, {{"credentialSubject", with(list["credentialSubject"], changes)}}));
    };
    web.issuers.push_back(forger.did());
    CHECK(judge(list) == "indeterminate status-list-no-proof");
    CHECK(judge(forger.jws(list)) == "indeterminate status-list-signature");
    CHECK(judge(forger.jws(status_list(forger.did(), list_url, 13))) == "indeterminate status-list-mismatch");
    CHECK(judge(key.jws(with(list, {{"id", list_url + "0"}}))) == "indeterminate status-list-mismatch");
    CHECK(judge(key.jws(with(list, {{"validUntil", "2021-01-01"}}))) == "indeterminate status-list-expired");
    CHECK(judge(with_subject({{"statusPurpose", "refresh"}})) == "indeterminate status-list-mismatch");
    const std::string huge = to_base64url(deflated(std::string((4 << 20) + 1, '\0'), true));
    CHECK(judge(with_subject({{"encodedList", huge}})) == "indeterminate status-list-unreadable");

    CHECK(judge(key.jws(list)) == "valid");
    for (const int index : {-1, 131'072})
        CHECK(judge_status(status_entry(list_url, index)) == "indeterminate status-list-unreadable");
    CHECK(judge_status(with(entry, {{"type", "Unheard"}})) == "indeterminate status-unsupported");
    CHECK(judge_status(with(entry, {{"statusSize", 2}})) == "indeterminate status-unsupported");
    CHECK(judge_status(JsonArray(9, entry)) == "indeterminate status-unsupported");
}

TEST_CASE_METHOD(College, "a 1EdTech revocation list names credentials by id") {
    const Json entry = JsonObject{{"type", "1EdTechRevocationList"}, {"id", list_url}};
    web.serve(list_url, JsonObject{{"revokedCredentials", JsonArray{}}});
    CHECK(judge_status(entry) == "valid");
    web.serve(list_url, JsonObject{{"revokedCredentials", JsonArray{JsonObject{{"id", "urn:uuid:1"}}}}});
    CHECK(judge_status(entry) == "revoked listed-revoked");
}

}  // namespace
}  // namespace reality::test
