#include "reality/bridge/backup/inspect.hpp"

#include "reality/bridge/backup/tenants.hpp"
#include "reality/bridge/ledger/pages.hpp"
#include "reality/bridge/store/sqlite/schema.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::bridge {
namespace {

constexpr std::size_t findings_max = 100;

class Doctor {
public:
    explicit Doctor(sqlite::StoreFile& store) : store_(store) {}

    Diagnosis run() {
        if (const auto verdict = store_.sql().text("PRAGMA integrity_check(1)"); verdict != "ok")
            throw Error("is damaged: " + in_quotes(verdict.value_or("")));
        JsonArray tenants;
        for (const std::string& tenant_id : tenants_in(store_.sql())) {
            tally_ = {};
            for_each_player(store_, tenant_id, [&](const Player& player) { check_player(player); });
            tenants.emplace_back(JsonObject{{"tenant", tenant_id},
                                            {"players", tally_.players},
                                            {"signals", tally_.signals},
                                            {"gaps", tally_.players_with_gaps},
                                            {"quarantined", tally_.quarantined}});
        }
        diagnosis_.report = JsonObject{{"event", "store"},
                                       {"kind", store_.kind()},
                                       {"schema", sqlite::latest_schema()},
                                       {"tenants", tenants}};
        return std::move(diagnosis_);
    }

private:
    struct Tally {
        std::int64_t players = 0;
        std::int64_t signals = 0;
        std::int64_t quarantined = 0;
        JsonArray players_with_gaps;
    };

    void check_player(const Player& player) {
        ++tally_.players;
        bool has_gap = player.acknowledged > player.last_sequence;
        if (has_gap) report(player, player.acknowledged, "is acknowledged, but past the last one");
        for_each_range(
            store_, player,
            [&](std::int64_t after, std::int64_t through, const std::vector<StoredSignal>& signals) {
                tally_.signals += std::ssize(signals);
                for (const std::int64_t sequence :
                     lost_sequences(store_, player.key, signals, after, through)) {
                    if (store_.has_row(player.key, sequence)) {
                        ++tally_.quarantined;
                        report(player, sequence, "is damaged, and is delivered as a filler");
                    } else {
                        has_gap = true;
                        report(player, sequence, "is missing, and is delivered as a filler");
                    }
                }
            });
        if (!has_gap) return;
        tally_.players_with_gaps.emplace_back(player.id);
        diagnosis_.is_sound = false;
    }

    void report(const Player& player, std::int64_t sequence, std::string_view finding) {
        if (diagnosis_.findings.size() == findings_max) return;
        diagnosis_.findings.push_back("tenant " + player.tenant_id + ", player " + in_quotes(player.id) +
                                      ": sequence " + std::to_string(sequence) + " " + std::string(finding));
    }

    sqlite::StoreFile& store_;
    Tally tally_;
    Diagnosis diagnosis_;
};

class TenantWriter {
public:
    TenantWriter(sqlite::StoreFile& store, const config::Settings& settings, const std::string& tenant_id,
                 const std::function<void(std::string_view)>& write)
        : store_(store), tenant_id_(tenant_id), write_(write) {
        if (tenant_id == settings.tenant()) signer_.emplace(settings, false);
    }

    void run() {
        write_("{\n \"tenantId\": " + compact_json(tenant_id_));
        list("players", [&] { each_player(&TenantWriter::add_player); });
        list("signals", [&] { each_player(&TenantWriter::add_signals); });
        list("acks", [&] { each_player(&TenantWriter::add_acknowledgement); });
        list("revokedTokens", [&] {
            Rows rows = store_.sql().query(
                "SELECT revocation_id FROM revoked_tokens WHERE tenant_id = ? ORDER BY 1", tenant_id_);
            while (rows.next()) add(rows.take_string());
        });
        list("keys", [&] { add_keys(); });
        list("quarantine", [&] { each_player(&TenantWriter::add_lost); });
        write_("\n}\n");
    }

private:
    void list(std::string_view name, const std::function<void()>& add_items) {
        write_(",\n " + compact_json(name) + ": [");
        is_list_empty_ = true;
        add_items();
        write_(is_list_empty_ ? "]" : "\n ]");
    }

    void add(const Json& item) {
        std::string text = std::exchange(is_list_empty_, false) ? "\n  " : ",\n  ";
        for (const char character : exact_json(item, 1)) {
            text += character;
            if (character == '\n') text += "  ";
        }
        write_(text);
    }

    void each_player(void (TenantWriter::*visit)(const Player&)) {
        Rows rows = store_.sql().query("SELECT key FROM players WHERE tenant_id = ? ORDER BY id", tenant_id_);
        while (rows.next()) {
            if (const auto player = store_.find_player(rows.take_integer())) (this->*visit)(*player);
        }
    }

    void add_player(const Player& player) {
        const auto capabilities = store_.capabilities_of(player.key);
        const Capability newest = capabilities.empty() ? Capability{} : capabilities.back();
        JsonObject item{{"playerId", player.id},
                        {"gameId", player.game_id},
                        {"capabilityHash", to_hex(newest.hash)},
                        {"capabilityExpiresAt", newest.expires_at_ms}};
        item.set_present("issuedAt", newest.issued_at_ms);
        if (player.revoked) item.set("revoked", true);
        item.set("sessionId", player.session_id);
        item.set_present("origin", player.origin);
        add(item);
    }

    void add_signals(const Player& player) {
        for_each_range(
            store_, player, [&](std::int64_t, std::int64_t, const std::vector<StoredSignal>& signals) {
                for (const StoredSignal& signal : signals) {
                    JsonObject item{{"tenantId", tenant_id_},
                                    {"playerId", player.id},
                                    {"sequence", signal.sequence},
                                    {"id", signal.id},
                                    {"dedupeKey", signal.dedupe_key}};
                    if (signer_)
                        item.set("jws", signer_->deliverable(player, signal, SignalForm::with_values));
                    item.set("at", signal.received_at_ms);
                    if (signer_) {
                        item.set("kid", signer_->kid());
                        item.set("payload", parse_json(signal_payload(
                                                signer_->payload(player, signal, SignalForm::with_values))));
                    } else {
                        item.set("payload", JsonObject{{"signal", signal.name}, {"source", signal.source}});
                        if (!signal.values.empty())
                            item.find("payload")->as_object().set("values", signal.values);
                    }
                    add(item);
                }
            });
    }

    void add_acknowledgement(const Player& player) {
        if (player.acknowledged > 0)
            add(JsonObject{{"playerId", player.id}, {"through", player.acknowledged}});
    }

    void add_keys() {
        for (const wire::VerifyingKey& key : signer_ ? signer_->keyring() : wire::Keyring{}) {
            JsonObject item{
                {"tenantId", tenant_id_}, {"keyId", key.kid}, {"publicKey", to_base64url(key.public_key)}};
            item.set_present("retireAfter", key.not_after_ms);
            add(item);
        }
    }

    void add_lost(const Player& player) {
        for_each_range(
            store_, player,
            [&](std::int64_t after, std::int64_t through, const std::vector<StoredSignal>& signals) {
                for (const std::int64_t sequence :
                     lost_sequences(store_, player.key, signals, after, through))
                    add(JsonObject{{"tenantId", tenant_id_},
                                   {"playerId", player.id},
                                   {"sequence", sequence},
                                   {"reason", "damaged"},
                                   {"at", 0}});
            });
    }

    sqlite::StoreFile& store_;
    const std::string& tenant_id_;
    const std::function<void(std::string_view)>& write_;
    std::optional<Signer> signer_;
    bool is_list_empty_ = true;
};

}  // namespace

Diagnosis diagnose(sqlite::StoreFile& store) {
    return Doctor(store).run();
}

void export_tenant(sqlite::StoreFile& store, const config::Settings& settings, const std::string& tenant_id,
                   const std::function<void(std::string_view)>& write) {
    TenantWriter(store, settings, tenant_id, write).run();
}

}  // namespace reality::bridge
