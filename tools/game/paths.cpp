#include "reality/tools/game/paths.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/error.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::game {

std::filesystem::path from_utf8(const std::string& path) {
    return std::u8string(path.begin(), path.end());
}

std::string to_utf8(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

bool file_exists(const std::string& path) {
    std::error_code unknown;
    return std::filesystem::exists(from_utf8(path), unknown);
}

bool is_same_file(const std::string& left, const std::string& right) {
    std::error_code unknown;
    return std::filesystem::equivalent(from_utf8(left), from_utf8(right), unknown);
}

void check_can_be_written(const std::string& path) {
    const std::string probe = native_file_system().target_of(path) + "." + to_hex(random_bytes(4)) + ".tmp";
    naming_source(path, [&] { native_file_system().write_synced(probe, "", FileAccess::owner_only); });
    native_file_system().remove(probe);
}

}  // namespace reality::game
