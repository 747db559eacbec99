#include <algorithm>
#include <array>

#include "reality/bridge/tokens/block_format.hpp"
#include "reality/bridge/tokens/keys.hpp"
#include "reality/bridge/tokens/message.hpp"
#include "reality/codec/error.hpp"

namespace reality::biscuit {
namespace {

constexpr std::array<std::string_view, 28> default_symbols{
    "read",  "write",   "resource",  "operation",  "right",    "time",      "role",
    "owner", "tenant",  "namespace", "user",       "team",     "service",   "admin",
    "email", "group",   "member",    "ip_address", "client",   "client_ip", "domain",
    "path",  "version", "cluster",   "node",       "hostname", "nonce",     "query"};
constexpr std::uint64_t first_token_symbol = 1024;

/// Symbols are numbered in order of first use, so each step here is a statement of its own.
class Encoder {
public:
    explicit Encoder(Tables tables) : tables_(std::move(tables)) {}

    std::string encode(const Block& block) {
        std::string statements;
        for (const Predicate& fact : block.facts) statements += bytes_field(4, bytes_field(1, encode(fact)));
        statements += each(5, block.rules);
        statements += each(6, block.checks);
        statements += each(7, block.scopes);
        return new_symbols_ + number_field(3, version_needed(block)) + statements + new_keys_;
    }

private:
    template <typename Part>
    std::string each(std::uint32_t field, const std::vector<Part>& parts) {
        std::string out;
        for (const Part& part : parts) out += bytes_field(field, encode(part));
        return out;
    }

    std::string symbol(std::uint32_t field, std::string_view text) {
        if (const auto index = tables_.find_symbol(text)) return number_field(field, *index);
        new_symbols_ += bytes_field(1, text);
        return number_field(field, tables_.add_symbol(text));
    }

    std::string map_entries(const Term& map) {
        std::string out;
        for (const Term& entry : map.items) {
            const Term& key = entry.items[0];
            std::string fields =
                bytes_field(1, key.type == Type::string ? symbol(2, key.text) : number_field(1, key.number));
            fields += bytes_field(2, encode(entry.items[1]));
            out += bytes_field(1, fields);
        }
        return out;
    }

    std::string encode(const Term& term) {
        const auto field = static_cast<std::uint32_t>(term.type);
        switch (term.type) {
            case Type::variable:
            case Type::string: return symbol(field, term.text);
            case Type::bytes:
            case Type::null: return bytes_field(field, term.text);
            case Type::set:
            case Type::array: return bytes_field(field, each(1, term.items));
            case Type::map: return bytes_field(field, map_entries(term));
            default: return number_field(field, term.number);
        }
    }

    std::string encode(const Predicate& predicate) {
        const std::string name = symbol(1, predicate.name);
        return name + each(2, predicate.terms);
    }

    std::string encode(const Op& op) {
        std::string out;
        switch (op.kind) {
            case Op::Kind::value: out = encode(op.term); break;
            case Op::Kind::unary: out = number_field(1, static_cast<std::uint64_t>(op.unary)); break;
            case Op::Kind::binary: out = number_field(1, static_cast<std::uint64_t>(op.binary)); break;
            case Op::Kind::closure:
                for (const Term& parameter : op.term.items) out += symbol(1, parameter.text);
                out += each(2, op.body);
        }
        if (op.is_external_call()) out += symbol(2, op.term.text);
        return bytes_field(static_cast<std::uint32_t>(op.kind), out);
    }

    std::string encode(const Expression& expression) { return each(1, expression); }

    std::string encode(const Scope& scope) {
        if (scope.kind != Scope::Kind::signer) return number_field(1, static_cast<std::uint64_t>(scope.kind));
        if (const auto index = tables_.find_key(scope.signer)) return number_field(2, *index);
        new_keys_ += bytes_field(8, write_public_key(scope.signer));
        return number_field(2, tables_.add_key(scope.signer));
    }

    std::string encode(const Rule& rule) {
        std::string out = bytes_field(1, encode(rule.head));
        out += each(2, rule.query.body);
        out += each(3, rule.query.expressions);
        return out + each(4, rule.query.scopes);
    }

    std::string encode(const Check& check) {
        std::string out;
        for (const Query& query : check.queries) out += bytes_field(1, encode(Rule{{"query"}, query}));
        if (check.kind != Check::Kind::one) out += number_field(2, static_cast<std::uint64_t>(check.kind));
        return out;
    }

    Tables tables_;
    std::string new_symbols_;
    std::string new_keys_;
};

}  // namespace

std::string_view Tables::symbol(std::uint64_t index) const {
    if (index < default_symbols.size()) return default_symbols[index];
    if (index < first_token_symbol || index - first_token_symbol >= symbols_.size())
        throw Error("a symbol is unknown");
    return symbols_[index - first_token_symbol];
}

const PublicKey& Tables::key(std::uint64_t index) const {
    if (index >= keys_.size()) throw Error("a scope names an unknown key");
    return keys_[index];
}

std::uint64_t Tables::add_symbol(std::string_view text) {
    if (find_symbol(text)) throw Error("a symbol is declared twice");
    const std::uint64_t index = first_token_symbol + symbols_.size();
    symbol_indexes_.emplace(symbols_.emplace_back(text), index);
    return index;
}

std::uint64_t Tables::add_key(const PublicKey& added) {
    if (find_key(added)) throw Error("a key is declared twice");
    keys_.push_back(added);
    return keys_.size() - 1;
}

std::optional<std::uint64_t> Tables::find_symbol(std::string_view text) const {
    const auto* known = std::find(default_symbols.begin(), default_symbols.end(), text);
    if (known != default_symbols.end()) return known - default_symbols.begin();
    const auto declared = symbol_indexes_.find(text);
    if (declared == symbol_indexes_.end()) return std::nullopt;
    return declared->second;
}

std::optional<std::uint64_t> Tables::find_key(const PublicKey& sought) const {
    const auto found = std::find(keys_.begin(), keys_.end(), sought);
    if (found == keys_.end()) return std::nullopt;
    return found - keys_.begin();
}

std::string write_block(const Block& block, Tables tables) {
    return Encoder(std::move(tables)).encode(block);
}

}  // namespace reality::biscuit
