#pragma once

#include <string>
#include <vector>

namespace reality::bridge {

/// A QR code's rows, with `1` for dark and `0` for light, and its light margin. Throws `Error` for a text
/// that is too long.
std::vector<std::string> qr_code_rows(const std::string& text);

}  // namespace reality::bridge
