#include "reality/connectors/sources/email/oauth.hpp"

#include <algorithm>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/connectors/sources/email/curl_handle.hpp"

namespace reality::connectors {
namespace {

/// Whatever refresh token such an answer holds fits in a checkpoint.
constexpr std::size_t token_answer_bytes_max = 32 << 10;
constexpr std::int64_t usual_token_life_s = 3600;

std::size_t append_token_answer(const char* bytes, std::size_t, std::size_t size, std::string* answer) {
    if (size > token_answer_bytes_max - answer->size()) return 0;
    answer->append(bytes, size);
    return size;
}

std::string token_form(const TokenRequest& request) {
    FormFields fields{{"grant_type", "refresh_token"},
                      {"client_id", request.client_id},
                      {"client_secret", request.client_secret},
                      {"scope", request.scope},
                      {"refresh_token", request.refresh_token}};
    std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
    return encode_form(fields);
}

std::string token_refusal(long status, const Json& answer) {
    const std::string_view error = answer["error"].text();
    std::string cause = "the endpoint answers " + std::to_string(status);
    if (error == "invalid_grant")
        cause = "the refresh token has lapsed or was revoked (invalid_grant); give a new one";
    if (error == "invalid_client" || error == "unauthorized_client")
        cause = "the endpoint refuses clientId or clientSecret";
    if (error == "invalid_scope") cause = "the endpoint refuses the scope";
    // Microsoft documents its errors under these numbers.
    if (const Json& codes = answer["error_codes"]; codes.is_array() && !codes.as_array().empty())
        if (const auto code = codes.as_array().front().integer())
            cause += " [AADSTS" + std::to_string(*code) + "]";
    return cause;
}

}  // namespace

TokenGrant refresh_access_token(const Source& source, const TokenRequest& request) {
    std::string body;
    CurlHandle curl(source, request.url, request.ca_file, request.timeout_ms);
    curl.set(CURLOPT_COPYPOSTFIELDS, token_form(request).c_str());
    curl.set(CURLOPT_USERAGENT, "reality-bridge");
    curl.set(CURLOPT_WRITEFUNCTION, &append_token_answer);
    curl.set(CURLOPT_WRITEDATA, &body);
    const CURLcode code = curl_easy_perform(curl.get());
    const auto failure = [](const std::string& cause) { return Error("cannot renew the token: " + cause); };
    if (code == CURLE_WRITE_ERROR) throw failure("the endpoint's answer is too large");
    if (code != CURLE_OK) throw failure(curl_easy_strerror(code));

    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    const Json answer = try_parse_json(body).value_or(Json());
    if (status != 200) throw failure(token_refusal(status, answer));
    if (answer["access_token"].text().empty()) throw failure("the endpoint's answer holds no access token");
    // Some endpoints give the number as text.
    const Json& life = answer["expires_in"];
    const std::int64_t life_s =
        (life.is_string() ? parse_integer(life.text()) : life.integer()).value_or(usual_token_life_s);
    return {.access_token = std::string(answer["access_token"].text()),
            .life_ms = std::clamp<std::int64_t>(life_s, 1, day_ms / 1000) * 1000,
            .refresh_token = std::string(answer["refresh_token"].text())};
}

}  // namespace reality::connectors
