#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

bool Rows::skip_null() {
    if (!cursor_->is_null(column_)) return false;
    ++column_;
    return true;
}

std::optional<std::int64_t> Rows::take_optional_integer() {
    return skip_null() ? std::nullopt : std::optional(take_integer());
}

std::optional<std::string> Rows::take_optional_string() {
    return skip_null() ? std::nullopt : std::optional(take_string());
}

std::vector<std::int64_t> Rows::integers() {
    return all([](Rows& row) { return row.take_integer(); });
}

std::vector<std::string> Rows::strings() {
    return all([](Rows& row) { return row.take_string(); });
}

Insertion::Insertion(const std::string& into, std::size_t columns, const std::string& tail)
    : of_one("INSERT INTO " + into + " VALUES (" + placeholders(columns) + ") " + tail),
      of_many("INSERT INTO " + into + " SELECT " + placeholders(columns, "unnest") + " " + tail) {}

std::string placeholders(std::size_t count, std::string_view function) {
    std::string list;
    for (std::size_t number = 1; number <= count; ++number)
        list.append(number == 1 ? "" : ", ").append(function).append("($" + std::to_string(number) + ")");
    return list;
}

}  // namespace reality::bridge
