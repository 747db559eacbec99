#pragma once

#include <deque>

#include "reality/codec/error.hpp"
#include "reality/codec/json/field.hpp"
#include "reality/transport/client/link.hpp"

#include "reality.h"

// What every function of reality.h does at the edge between C and C++.
namespace reality::capi {

/// Keeps the message of the exception being handled, for `reality_last_error`.
void note_failure() noexcept;

template <typename Result, typename Body>
Result guarded_or(Result failed, Body&& body) noexcept {
    try {
        return body();
    } catch (...) {
        note_failure();
        return failed;
    }
}

/// For a function that gives a pointer, or NULL.
template <typename Body>
auto guarded_pointer(Body&& body) noexcept {
    return guarded_or<decltype(body())>(nullptr, body);
}

/// For a function that gives `REALITY_OK` or `REALITY_FAILED`.
template <typename Body>
std::int32_t guarded(Body&& body) noexcept {
    return guarded_or<std::int32_t>(REALITY_FAILED, [&] {
        body();
        return REALITY_OK;
    });
}

template <typename Value>
Value* required(Value* argument, const char* name) {
    if (!argument) throw Error(std::string(name) + ": is NULL");
    return argument;
}

/// Errors begin with `name`.
Json parse_argument(const char* text, const char* name, std::size_t bytes_max);
/// NULL and blank text are an empty object.
Json parse_options(const char* text, std::size_t bytes_max = 65'536);
Link link_argument(const char* text);
/// Nothing for NULL and for empty text.
std::optional<std::string> player_argument(const char* player_id);

/// Lines that wait for the host, which may never ask.
class LogLines {
public:
    static constexpr std::size_t lines_max = 64;

    void add(std::string_view line);
    /// NULL when there is none. It lasts until the next call.
    const char* next();

private:
    std::deque<std::string> lines_;
    std::string given_;
};

}  // namespace reality::capi
