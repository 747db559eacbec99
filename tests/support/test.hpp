#pragma once

// Every test file includes this in place of Catch2, so that versions 2 and 3 both work.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#else
#define CATCH_CONFIG_ENABLE_OPTIONAL_STRINGMAKER
#include <catch2/catch.hpp>
#endif

#include "reality/codec/error.hpp"
#include "reality/codec/json/json.hpp"

/// Starts a case that reads the public vectors. Without them CTest reports the case as skipped.
#define NEEDS_VECTORS()                              \
    if (!reality::test::has_vectors()) {             \
        WARN("skipped: REALITY_VECTORS is not set"); \
        return;                                      \
    }

#define CHECK_CONTAINS(text, part) CHECK(reality::test::Text{text} == reality::test::Holding{part})

namespace reality::test {

bool has_vectors();
std::string vector_path(std::string_view name);
Json vector_json(std::string_view name);

/// A file of the checkout, such as `examples/…`.
std::string source_path(std::string_view name);

/// The message of the `Error` that `action` throws.
template <typename Action>
std::string error_of(Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "(no error)";
}

struct Holding {
    std::string_view part;
};

struct Text {
    std::string_view whole;

    bool operator==(const Holding& holding) const {
        return whole.find(holding.part) != std::string_view::npos;
    }
};

}  // namespace reality::test

template <>
struct Catch::StringMaker<reality::Json> {
    static std::string convert(const reality::Json& value);
};

template <>
struct Catch::StringMaker<reality::test::Text> {
    static std::string convert(const reality::test::Text& text) { return std::string(text.whole); }
};

template <>
struct Catch::StringMaker<reality::test::Holding> {
    static std::string convert(const reality::test::Holding& holding) {
        return "a text holding: " + std::string(holding.part);
    }
};
