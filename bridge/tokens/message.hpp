#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reality::biscuit {

/// A protobuf message, read strictly. An unknown field might be a restriction from a later version, so it
/// throws `Error`; so does a field that is missing, of the wrong type, or repeated when it should be single.
/// It points into the bytes, which must outlive it.
class Message {
public:
    /// The message's fields are numbered from 1 to `field_count`.
    Message(std::string_view bytes, std::string_view name, std::uint32_t field_count);

    std::uint64_t number(std::uint32_t field, std::uint64_t most = UINT64_MAX) const;
    std::optional<std::uint64_t> optional_number(std::uint32_t field, std::uint64_t most = UINT64_MAX) const;
    std::vector<std::uint64_t> repeated_numbers(std::uint32_t field) const;

    std::string_view bytes(std::uint32_t field) const;
    std::optional<std::string_view> optional_bytes(std::uint32_t field) const;
    std::vector<std::string_view> repeated_bytes(std::uint32_t field) const;

    /// The field that is set, in a message that is a choice of one.
    std::uint32_t choice() const;

private:
    struct Entry {
        std::uint32_t field = 0;
        bool is_number = false;
        std::uint64_t number = 0;
        std::string_view bytes;
    };

    [[noreturn]] void fail(std::uint32_t field, std::string_view problem) const;

    std::string_view name_;
    std::vector<Entry> entries_;
};

/// One encoded field. A message is its fields, joined.
std::string number_field(std::uint32_t field, std::uint64_t value);
std::string bytes_field(std::uint32_t field, std::string_view value);

}  // namespace reality::biscuit
