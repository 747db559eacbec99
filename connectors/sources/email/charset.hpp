#pragma once

#include <string>
#include <string_view>

namespace reality {

/// Always valid UTF-8. An unknown charset is read as UTF-8, and a byte that does not fit as Latin-1.
std::string decode_charset(std::string_view bytes, std::string_view charset);

}  // namespace reality
