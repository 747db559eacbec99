#include <cstdio>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/config/cli/command_line.hpp"

namespace reality {
namespace {

void print_to(std::FILE* stream, std::string_view mark, std::string_view message) {
    const std::string line = std::string(mark).append(message).append("\n");
    std::fwrite(line.data(), 1, line.size(), stream);
    std::fflush(stream);
}

}  // namespace

std::optional<std::string> Arguments::find(std::string_view name) const {
    return has(name) ? std::optional(text(name)) : std::nullopt;
}

const std::string& Arguments::text(std::string_view name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw UsageError(std::string(name) + " is required");
    return found->second;
}

std::int64_t Arguments::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
    const auto value = parse_integer(text(name));
    if (value && *value >= least && *value <= most) return *value;
    throw UsageError(std::string(name) + ": expected an integer from " + std::to_string(least) + " to " +
                     std::to_string(most) + ", got " + in_quotes(text(name)));
}

std::vector<std::string> Arguments::list(std::string_view name) const {
    std::vector<std::string> items;
    if (!has(name)) return items;
    for (const std::string_view item : split(text(name), ',')) {
        if (!trim(item).empty()) items.emplace_back(trim(item));
    }
    return items;
}

void print_done(std::string_view message) {
    print_to(stdout, "✔  ", message);
}
void print_warning(std::string_view message) {
    print_to(stdout, "⚠  ", message);
}
void print_refusal(std::string_view message) {
    print_to(stderr, "✖  ", message);
}
void print_line(std::string_view line) {
    print_to(stdout, "", line);
}

}  // namespace reality
