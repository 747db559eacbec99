#include "reality/transport/capi/boundary.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/files.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::capi {
namespace {

// No allocation, so that running out of memory can be told too, and no destructor to run as a thread ends.
thread_local std::array<char, 2048> last_error{};

void keep_error(std::string_view message) noexcept {
    std::size_t size = std::min(message.size(), last_error.size() - 1);
    while (size > 0 && size < message.size() && (message[size] & 0xC0) == 0x80) --size;  // Whole characters.
    *std::copy_n(message.begin(), size, last_error.begin()) = '\0';
}

}  // namespace

void note_failure() noexcept {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        keep_error("out of memory");
    } catch (const std::exception& error) {
        keep_error(error.what());
    } catch (...) {
        keep_error("unknown failure");
    }
}

Json parse_argument(const char* text, const char* name, std::size_t bytes_max) {
    const std::string_view whole = required(text, name);
    return naming_source(name, [&] {
        if (whole.size() > bytes_max) throw Error("is larger than " + std::to_string(bytes_max) + " bytes");
        return parse_json(whole);
    });
}

Json parse_options(const char* text, std::size_t bytes_max) {
    if (text == nullptr || trim(text).empty()) return JsonObject{};
    return parse_argument(text, "options", bytes_max);
}

Link link_argument(const char* text) {
    constexpr std::size_t link_bytes_max = 65'536;
    const Json record = parse_argument(text, "link", link_bytes_max);
    return read_link(Field(record, "link"));
}

std::optional<std::string> player_argument(const char* player_id) {
    if (player_id == nullptr || *player_id == '\0') return std::nullopt;
    const Json id = player_id;
    return wire::read_ident(Field(id, "player_id"));
}

void LogLines::add(std::string_view line) {
    if (lines_.size() == lines_max) lines_.pop_front();
    lines_.emplace_back(line);
}

const char* LogLines::next() {
    if (lines_.empty()) return nullptr;
    given_ = std::move(lines_.front());
    lines_.pop_front();
    return given_.c_str();
}

}  // namespace reality::capi

const char* reality_version() {
    return REALITY_VERSION;
}

const char* reality_last_error() {
    return reality::capi::last_error.data();
}

int32_t reality_write_file(const char* path, const void* bytes, size_t size) {
    using namespace reality::capi;
    return guarded([&] {
        const auto* start = size == 0 ? "" : static_cast<const char*>(required(bytes, "bytes"));
        reality::replace_file(required(path, "path"), {start, size}, reality::FileAccess::owner_only);
    });
}

int64_t reality_read_file(const char* path, void* bytes, size_t capacity) {
    using namespace reality::capi;
    return guarded_or<int64_t>(REALITY_FAILED, [&]() -> int64_t {
        const auto content = reality::native_file_system().read(required(path, "path"), INT32_MAX);
        if (!content) return REALITY_NO_FILE;
        if (capacity > 0) content->copy(static_cast<char*>(required(bytes, "bytes")), capacity);
        return std::ssize(*content);
    });
}
