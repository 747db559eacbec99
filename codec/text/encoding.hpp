#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Bytes as text. Bytes travel in `std::string` throughout the project.
namespace reality::inline codec {

/// Lower case.
std::string to_hex(std::string_view bytes);
/// Either case.
std::optional<std::string> from_hex(std::string_view text);
bool is_lower_hex(std::string_view text);

/// The URL-safe alphabet, without padding.
std::string to_base64url(std::string_view bytes);
/// The standard alphabet, with padding.
std::string to_base64(std::string_view bytes);

/// Both accept missing padding and spare bits that are not zero, and nothing outside their alphabet.
std::optional<std::string> from_base64url(std::string_view text);
std::optional<std::string> from_base64(std::string_view text);

using FormFields = std::vector<std::pair<std::string, std::string>>;

/// The fields of a query or a URL-encoded form, in order. A stray `%` stands for itself.
FormFields decode_form(std::string_view text);
std::string encode_form(const FormFields& fields);

}  // namespace reality::inline codec
