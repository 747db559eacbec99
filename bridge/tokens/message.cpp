#include "reality/bridge/tokens/message.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "reality/codec/error.hpp"

namespace reality::biscuit {

Message::Message(std::string_view bytes, std::string_view name, std::uint32_t field_count) : name_(name) {
    try {
        for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
            Entry entry{.field = reader.tag(),
                        .is_number = reader.has_wire_type(protozero::pbf_wire_type::varint)};
            if (entry.field > field_count) fail(entry.field, "is unknown");
            if (entry.is_number) {
                entry.number = reader.get_uint64();
            } else if (reader.has_wire_type(protozero::pbf_wire_type::length_delimited)) {
                const protozero::data_view view = reader.get_view();
                entry.bytes = {view.data(), view.size()};
            } else {
                fail(entry.field, "has the wrong type");
            }
            entries_.push_back(entry);
        }
    } catch (const protozero::exception&) {
        throw Error(std::string(name) + " is cut or malformed");
    }
}

std::uint64_t Message::number(std::uint32_t field, std::uint64_t most) const {
    const auto value = optional_number(field, most);
    if (!value) fail(field, "is missing");
    return *value;
}

std::optional<std::uint64_t> Message::optional_number(std::uint32_t field, std::uint64_t most) const {
    const auto values = repeated_numbers(field);
    if (values.empty()) return std::nullopt;
    if (values.size() > 1) fail(field, "is repeated");
    if (values.front() > most) fail(field, "has an unknown value");
    return values.front();
}

std::vector<std::uint64_t> Message::repeated_numbers(std::uint32_t field) const {
    std::vector<std::uint64_t> values;
    for (const Entry& entry : entries_) {
        if (entry.field != field) continue;
        if (!entry.is_number) fail(field, "has the wrong type");
        values.push_back(entry.number);
    }
    return values;
}

std::string_view Message::bytes(std::uint32_t field) const {
    const auto value = optional_bytes(field);
    if (!value) fail(field, "is missing");
    return *value;
}

std::optional<std::string_view> Message::optional_bytes(std::uint32_t field) const {
    const auto values = repeated_bytes(field);
    if (values.empty()) return std::nullopt;
    if (values.size() > 1) fail(field, "is repeated");
    return values.front();
}

std::vector<std::string_view> Message::repeated_bytes(std::uint32_t field) const {
    std::vector<std::string_view> values;
    for (const Entry& entry : entries_) {
        if (entry.field != field) continue;
        if (entry.is_number) fail(field, "has the wrong type");
        values.push_back(entry.bytes);
    }
    return values;
}

std::uint32_t Message::choice() const {
    if (entries_.size() != 1) throw Error(std::string(name_) + " must have exactly one field");
    return entries_.front().field;
}

void Message::fail(std::uint32_t field, std::string_view problem) const {
    throw Error("field " + std::to_string(field) + " of " + std::string(name_) + " " + std::string(problem));
}

std::string number_field(std::uint32_t field, std::uint64_t value) {
    std::string encoded;
    protozero::pbf_writer(encoded).add_uint64(field, value);
    return encoded;
}

std::string bytes_field(std::uint32_t field, std::string_view value) {
    std::string encoded;
    protozero::pbf_writer(encoded).add_bytes(field, value.data(), value.size());
    return encoded;
}

}  // namespace reality::biscuit
