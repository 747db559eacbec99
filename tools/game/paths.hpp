#pragma once

#include <filesystem>

#include "reality/platform/system.hpp"

// Paths are UTF-8, which std::filesystem would read in Windows' local code page.
namespace reality::game {

std::filesystem::path from_utf8(const std::string& path);
std::string to_utf8(const std::filesystem::path& path);

bool file_exists(const std::string& path);
bool is_same_file(const std::string& left, const std::string& right);
/// For a file whose content will not come twice. Throws `Error` naming it.
void check_can_be_written(const std::string& path);

}  // namespace reality::game
