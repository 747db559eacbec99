#include <rapidcheck.h>

#include "reality/codec/json/field.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

std::string recompacted(std::string_view text) {
    return compact_json(parse_json(text));
}

std::string syntax_error(std::string_view text) {
    return error_of([&] { parse_json(text); });
}

}  // namespace

TEST_CASE("numbers are written as ECMAScript writes them") {
    CHECK(
        recompacted(
            "[1.0,1e3,-0,-0.0,1e21,1e20,1.5,0.000001,1e-7,-1.25e-9,0.30000000000000004,123456.789]") ==
        "[1,1000,0,0,1e+21,100000000000000000000,1.5,0.000001,1e-7,-1.25e-9,0.30000000000000004,123456.789]");
    CHECK(recompacted("9007199254740993") == "9007199254740992");
}

TEST_CASE("every finite number reads back as itself") {
    CHECK(rc::check([](std::uint64_t bits) {
        const auto number = std::bit_cast<double>(bits);
        RC_PRE(number - number == 0);
        RC_ASSERT(parse_json(compact_json(number)).as_number() == number);
    }));
}

TEST_CASE("the exact form keeps the digits that were read") {
    const std::string text = R"({"id":9007199254740993,"big":123456789012345678901234567890,"price":1.10})";
    CHECK(exact_json(parse_json(text)) == text);
    CHECK(exact_json(parse_json(R"({"a":[1,{}],"b":[]})"), 1) ==
          "{\n \"a\": [\n  1,\n  {}\n ],\n \"b\": []\n}");
}

TEST_CASE("index keys come first and a repeated key keeps its place") {
    CHECK(recompacted(R"({"b":1,"10":2,"a":3,"9":4,"b":5,"01":6,"4294967295":7})") ==
          R"({"9":4,"10":2,"b":5,"a":3,"01":6,"4294967295":7})");
    CHECK(compact_json(JsonObject{{"z", 1}, {"0", 2}}) == R"({"0":2,"z":1})");
}

TEST_CASE("a large object finds its members after erasing") {
    JsonObject object;
    for (int i = 0; i < 100; ++i) object.set("k" + std::to_string(i), i);
    CHECK(object.erase("k10"));
    CHECK_FALSE(object.contains("k10"));
    CHECK(*object.find("k99") == 99);
    CHECK(*object.find("k9") == 9);
}

TEST_CASE("strings escape only what ECMAScript escapes") {
    CHECK(recompacted(R"("\u0001\b\/\u007f\u2028\u00e9\ud83d\ude00")") == "\"\\u0001\\b/\x7f\u2028é😀\"");
    CHECK(recompacted(R"({"\uD83D":"a\udc00\\ud800\ufdd0"})") == "{\"\\ud83d\":\"a\\udc00\\\\ud800\ufdd0\"}");
    CHECK(compact_json("caf\xe9") == "\"caf\ufffd\"");
}

TEST_CASE("canonical JSON sorts by UTF-16 unit and normalises") {
    CHECK(
        canonical_json(parse_json(R"({"9":1e21,"\uffff":0,"\ud83d\ude00":0,"10":"e\u0301\ud800e\u0301"})")) ==
        "{\"10\":\"é\\ud800é\",\"9\":\"1000000000000000000000\",\"😀\":0,\"\uffff\":0}");
    CHECK_CONTAINS(error_of([] { canonical_json(parse_json(R"({"\u00e9":1,"e\u0301":2})")); }),
                   "stands twice");
}

TEST_CASE("a syntax error names line and cause and never quotes the text") {
    CHECK(syntax_error("{\n // note\n}") == "line 2, column 2: JSON has no comments; remove this one");
    CHECK(syntax_error("```json") ==
          "line 1, column 1: a Markdown fence or backquote is not JSON; remove it");
    CHECK(syntax_error("[NaN]") ==
          "line 1, column 2: text takes double quotes; the only bare words are true, false and null");
    CHECK(syntax_error("[1,2,]") == "line 1, column 6: remove the comma before this ]");
    CHECK(syntax_error("{\"a\":") == "line 1, column 6: the JSON ends too early; it may have been cut");
    CHECK(syntax_error(std::string_view("{}\0x", 4)) == "line 1, column 3: a NUL byte is not JSON");
    CHECK_CONTAINS(syntax_error("\"caf\xe9\""), "not valid UTF-8");
    CHECK(syntax_error("\"hunter2\n\"").find("hunter2") == std::string::npos);
}

TEST_CASE("nesting past the limit is refused") {
    CHECK(try_parse_json(std::string(json_depth_max, '[') + std::string(json_depth_max, ']')));
    CHECK(syntax_error(std::string(1'000'000, '[')) == "the JSON is nested more than 256 levels deep");
}

TEST_CASE("a pointer reaches members and items") {
    const Json document = parse_json(R"({"a/b":[{"~":7}],"":1})");
    CHECK(*document.at_pointer("/a~1b/0/~0") == 7);
    CHECK(*document.at_pointer("/") == 1);
    CHECK(document.at_pointer("/a~1b/1") == nullptr);
    CHECK(document.at_pointer("a") == nullptr);
}

TEST_CASE("a field names its path and what would work") {
    const Json document = parse_json(R"({"mail":{"ports":[25,70000],"a.b":"\u001b[2J"}})");
    const Field mail = Field(document)["mail"];
    CHECK(error_of([&] { mail["ports"].items()[1].integer(1, 65535); }) ==
          "mail.ports[1]: expected an integer from 1 to 65535, got 70000");
    CHECK(error_of([&] { mail["host"].string(); }) == "mail.host: expected a string, got nothing");
    CHECK(error_of([&] { mail["a.b"].boolean(); }) ==
          R"(mail["a.b"]: expected true or false, got "\u001b[2J")");
    CHECK(error_of([&] { mail.allow_only({"a.b"}); }) == "mail.ports: is not known; the keys here are a.b");
}

}  // namespace reality::test
