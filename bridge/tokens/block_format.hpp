#pragma once

#include <map>

#include "reality/bridge/tokens/datalog.hpp"

// A block as bytes. Strings and keys travel as indexes into tables, which each block extends.
namespace reality::biscuit {

class Tables {
public:
    /// Each throws `Error` for an index that is not in the table, or an entry that already is.
    std::string_view symbol(std::uint64_t index) const;
    const PublicKey& key(std::uint64_t index) const;
    std::uint64_t add_symbol(std::string_view text);
    std::uint64_t add_key(const PublicKey& added);

    std::optional<std::uint64_t> find_symbol(std::string_view text) const;
    std::optional<std::uint64_t> find_key(const PublicKey& sought) const;

private:
    std::vector<std::string> symbols_;
    std::map<std::string, std::uint64_t, std::less<>> symbol_indexes_;
    std::vector<PublicKey> keys_;
};

/// Decodes the blocks of one token, in order. Throws `Error` for anything that it does not understand.
class BlockReader {
public:
    Block read(std::string_view encoded, const std::optional<PublicKey>& signer = std::nullopt);
    const Tables& tables() const { return tables_; }

private:
    Tables tables_;
    std::size_t expanded_bytes_ = 0;
};

/// Encodes a block that follows those which filled `tables`.
std::string write_block(const Block& block, Tables tables = {});

}  // namespace reality::biscuit
