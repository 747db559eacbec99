#include "reality/bridge/store/postgres/listing_tables.hpp"

#include <algorithm>

#include "reality/bridge/store/rows.hpp"

namespace reality::postgres {
namespace {

class PostgresListingTables final : public ListingTables {
public:
    explicit PostgresListingTables(Session& session) : session_(session) {}

    std::vector<PlayerKey> players_by_name(std::string_view tenant_id, const PlayerSearch& search) override {
        return keys_found(
            "SELECT key FROM players WHERE tenant_id = $1 AND name >= $2 AND name < $3 "
            "AND name <> $4 ORDER BY name LIMIT $5",
            tenant_id, search);
    }

    std::vector<PlayerKey> players_by_id(std::string_view tenant_id, const PlayerSearch& search) override {
        return keys_found(
            "SELECT key FROM players WHERE tenant_id = $1 AND id >= $2 AND id < $3 AND id <> $4 "
            "AND (name IS NULL OR NOT (name >= $6 AND name < $3)) ORDER BY id LIMIT $5",
            tenant_id, search, search.prefix);
    }

    std::vector<WaitingSignal> waiting(std::string_view tenant_id, std::int64_t after_due_ms,
                                       std::string_view after_id, std::int64_t limit) override {
        return take_all(
            sql().query(
                "SELECT id, name, (SELECT id FROM players WHERE key = player), due_at, reached FROM "
                "scheduled "
                "WHERE tenant_id = $1 AND (due_at, id COLLATE \"C\") > ($2, $3) ORDER BY due_at, id COLLATE "
                "\"C\" LIMIT $4",
                tenant_id, after_due_ms, after_id, limit),
            take_waiting);
    }

    std::int64_t find_waiting(std::string_view tenant_id, std::string_view id) override {
        return sql().integer("SELECT key FROM scheduled WHERE tenant_id = $1 AND id = $2", tenant_id, id);
    }

    std::optional<std::int64_t> bytes_if_alone(std::string_view tenant_id) override {
        if (sql().integer("SELECT 1 FROM players WHERE tenant_id <> $1 ORDER BY key LIMIT 1", tenant_id) != 0)
            return std::nullopt;
        return sql().integer(
            "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class "
            "WHERE relnamespace = 'reality'::regnamespace AND relkind = 'r'");
    }

private:
    Connection& sql() { return session_.connection(); }

    // One lower bound, so that the index is entered at the page and not at the prefix.
    template <typename... More>
    std::vector<PlayerKey> keys_found(const char* statement, std::string_view tenant_id,
                                      const PlayerSearch& search, const More&... more) {
        const std::string end = search.prefix_end();
        return take_all(sql().query(statement, tenant_id, std::max(search.prefix, search.after), end,
                                    search.after, search.limit, more...),
                        take_key);
    }

    Session& session_;
};

}  // namespace

std::unique_ptr<ListingTables> make_listing_tables(Session& session) {
    return std::make_unique<PostgresListingTables>(session);
}

}  // namespace reality::postgres
