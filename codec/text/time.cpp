#include "reality/codec/text/time.hpp"

#include <array>
#include <chrono>
#include <cstdio>

namespace reality {

std::string to_rfc3339(std::int64_t epoch_ms) {
    using namespace std::chrono;
    const sys_time<milliseconds> instant{milliseconds(epoch_ms)};
    const year_month_day date(floor<days>(instant));
    const hh_mm_ss time(instant - floor<days>(instant));
    std::array<char, 96> text{};
    std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02d.%03dZ",
                  static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                  static_cast<unsigned>(date.day()), static_cast<int>(time.hours().count()),
                  static_cast<int>(time.minutes().count()), static_cast<int>(time.seconds().count()),
                  static_cast<int>(time.subseconds().count()));
    return text.data();
}

}  // namespace reality
