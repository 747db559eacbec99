#include "reality/codec/json/write.hpp"

#include <algorithm>
#include <cmath>

#include "reality/codec/error.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/conversions.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality::inline codec {
namespace {

void append_unit_escape(std::string& out, char32_t unit) {
    out += "\\u";
    for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[(unit >> shift) & 0xF];
}

void append_code_point(std::string& out, char32_t code_point) {
    constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
    constexpr std::string_view letters = "\"\\bfnrt";
    const auto known =
        code_point < 0x80 ? escaped.find(static_cast<char>(code_point)) : std::string_view::npos;
    if (known != std::string_view::npos) {
        out += '\\';
        out += letters[known];
    } else if (code_point < 0x20 || is_surrogate(code_point)) {
        append_unit_escape(out, code_point);
    } else {
        append_utf8(out, code_point);
    }
}

class Writer {
public:
    enum class Form { compact, exact, canonical };

    static std::string text(const Json& value, Form form, int indent = 0) {
        Writer writer(form, indent);
        writer.write(value);
        return std::move(writer.out_);
    }

private:
    Writer(Form form, int indent) : form_(form), indent_(indent) {}

    void write(const Json& value) {
        if (value.is_string()) {
            append_json_string(out_, form_ == Form::canonical ? to_nfc(value.as_string()) : value.text());
        } else if (value.is_number()) {
            write_number(value.as_literal());
        } else if (value.is_array()) {
            write_list('[', value.as_array(), ']', [&](const Json& item) { write(item); });
        } else if (value.is_object()) {
            write_object(value.as_object());
        } else if (value.is_bool()) {
            out_ += value.as_bool() ? "true" : "false";
        } else {
            out_ += "null";
        }
    }

    void write_number(const JsonNumber& number) {
        if (form_ == Form::exact && !number.digits.empty()) {
            out_ += number.digits;
        } else if (form_ != Form::canonical ||
                   std::abs(number.value) <= static_cast<double>(safe_integer_max)) {
            append_json_number(out_, number.value);
        } else if (std::isfinite(number.value)) {
            append_json_string(out_, exact_digits(number.value));
        } else {
            throw Error("canonical JSON has no form for a number that is not finite");
        }
    }

    void write_object(const JsonObject& object) {
        if (form_ == Form::canonical) return write_sorted(object);
        if (object.is_ordered_as_ecmascript()) {
            return write_list('{', object, '}',
                              [&](const JsonMember& member) { write_member(member.key, member.value); });
        }
        JsonObject ordered = object;
        ordered.order_as_ecmascript();
        write_object(ordered);
    }

    void write_sorted(const JsonObject& object) {
        std::map<std::string, const Json*, Utf16Less> sorted;
        for (const auto& [key, value] : object) {
            if (!sorted.emplace(to_nfc(key), &value).second) {
                throw Error("the key " + in_quotes(key) + " stands twice once it is normalised");
            }
        }
        write_list('{', sorted, '}', [&](const auto& member) { write_member(member.first, *member.second); });
    }

    void write_member(std::string_view key, const Json& value) {
        append_json_string(out_, key);
        out_ += indent_ > 0 ? ": " : ":";
        write(value);
    }

    template <typename Items, typename WriteItem>
    void write_list(char open, const Items& items, char close, WriteItem write_item) {
        out_ += open;
        ++depth_;
        bool first = true;
        for (const auto& item : items) {
            if (!first) out_ += ',';
            first = false;
            break_line();
            write_item(item);
        }
        --depth_;
        if (!first) break_line();
        out_ += close;
    }

    void break_line() {
        if (indent_ > 0) out_.append("\n").append(depth_ * indent_, ' ');
    }

    Form form_;
    int indent_;
    std::size_t depth_ = 0;
    std::string out_;
};

}  // namespace

std::string compact_json(const Json& value) {
    return Writer::text(value, Writer::Form::compact);
}
std::string exact_json(const Json& value, int indent) {
    return Writer::text(value, Writer::Form::exact, indent);
}
std::string canonical_json(const Json& value) {
    return Writer::text(value, Writer::Form::canonical);
}

void append_json_string(std::string& out, std::string_view text) {
    const auto needs_care = [](unsigned char c) { return c < 0x20 || c >= 0x80 || c == '"' || c == '\\'; };
    out += '"';
    while (!text.empty()) {
        const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, needs_care) - text.begin());
        out.append(text.substr(0, plain));
        text.remove_prefix(plain);
        if (!text.empty()) append_code_point(out, take_code_point(text));
    }
    out += '"';
}

void append_json_number(std::string& out, double number) {
    if (!std::isfinite(number)) {
        out += "null";
    } else if (std::trunc(number) == number && std::abs(number) <= static_cast<double>(safe_integer_max)) {
        out += std::to_string(static_cast<std::int64_t>(number));
    } else {
        if (number < 0) out += '-';
        append_shortest(out, std::abs(number));
    }
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t shown_max = 140;
    std::string out = "\"";
    for (std::size_t shown = 0; !text.empty() && shown < shown_max; ++shown) {
        const char32_t code_point = take_code_point(text);
        if (code_point >= 0x7F && code_point <= 0xA0) {
            append_unit_escape(out, code_point);  // Terminals obey C1 controls too.
        } else {
            append_code_point(out, code_point);
        }
    }
    return out + (text.empty() ? "\"" : "…\"");
}

}  // namespace reality::inline codec
