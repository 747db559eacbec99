#include "reality/connectors/sources/common/url.hpp"

#include <memory>

#include <curl/curl.h>

#include "reality/codec/text/ascii.hpp"

namespace reality::connectors {

namespace {

using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::optional<std::string> url_part(const CurlUrl& url, CURLUPart which, unsigned flags) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned(found, curl_free);
    return found ? std::optional<std::string>(found) : std::nullopt;
}

}  // namespace

std::optional<WebUrl> parse_web_url(std::string_view text) {
    const CurlUrl url(curl_url(), curl_url_cleanup);
    if (!url || text.find('\0') != std::string_view::npos ||
        curl_url_set(url.get(), CURLUPART_URL, std::string(text).c_str(), 0) != CURLUE_OK)
        return std::nullopt;
    const auto part = [&](CURLUPart which) { return url_part(url, which, CURLU_DEFAULT_PORT); };
    const auto scheme = part(CURLUPART_SCHEME);
    if (scheme != "https" && scheme != "http") return std::nullopt;
    return WebUrl{.is_https = scheme == "https",
                  .host = to_lower(part(CURLUPART_HOST).value_or("")),
                  .port = part(CURLUPART_PORT).value_or(""),
                  .path = part(CURLUPART_PATH).value_or("/"),
                  .query = part(CURLUPART_QUERY) ? "?" + part(CURLUPART_QUERY).value_or("") : "",
                  .has_login = part(CURLUPART_USER) || part(CURLUPART_PASSWORD)};
}

std::string origin_of(std::string_view text) {
    const auto url = parse_web_url(text);
    return url ? url->origin() : "";
}

std::string resolve_url(const std::string& base, const std::string& reference) {
    const bool has_scheme = reference.find(':') < reference.find_first_of("/?#");
    const CurlUrl url(curl_url(), curl_url_cleanup);
    const auto set = [&](CURLUPart which, const char* text) {
        return curl_url_set(url.get(), which, text, CURLU_ALLOW_SPACE) == CURLUE_OK;
    };
    if (has_scheme || !url || !set(CURLUPART_URL, base.c_str())) return reference;
    for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_FRAGMENT}) set(part, nullptr);
    // Given a lone fragment as a URL, libcurl 7.88 drops the last segment of the path.
    const bool is_set = reference.starts_with('#') ? set(CURLUPART_FRAGMENT, reference.c_str() + 1)
                                                   : set(CURLUPART_URL, reference.c_str());
    return is_set ? url_part(url, CURLUPART_URL, 0).value_or(reference) : reference;
}

}  // namespace reality::connectors
