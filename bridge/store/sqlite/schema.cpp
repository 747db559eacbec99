#include "reality/bridge/store/sqlite/schema.hpp"

#include <array>

#include "reality/codec/error.hpp"

namespace reality::bridge::sqlite {
namespace {

constexpr std::int64_t application_id = 0x52427267;  // "RBrg"

// A released step never changes: a change is a new step. Times are milliseconds since 1970.
constexpr std::array migrations{
    R"sql(
CREATE TABLE store (
    hash_key        BLOB NOT NULL,     -- keys the hashes of dedupe keys, and the checksums
    indexed_through INTEGER NOT NULL,  -- every signal up to this position is in both indexes
    touches         INTEGER NOT NULL
) STRICT;
INSERT INTO store VALUES (randomblob(16), 0, 0);

CREATE TABLE players (
    key          INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant_id    TEXT NOT NULL,
    id           TEXT NOT NULL,
    game_id      TEXT NOT NULL,
    session_id   TEXT NOT NULL,
    name         TEXT,
    origin       TEXT,
    created_at   INTEGER NOT NULL,
    revoked      INTEGER NOT NULL,
    acknowledged INTEGER NOT NULL,
    UNIQUE (tenant_id, id)
) STRICT;
CREATE UNIQUE INDEX players_by_name ON players (tenant_id, name) WHERE name IS NOT NULL;

CREATE TABLE capabilities (
    hash       BLOB PRIMARY KEY,
    player     INTEGER NOT NULL,
    issued_at  INTEGER,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX capabilities_by_player ON capabilities (player);

CREATE TABLE pairings (
    tenant_id       TEXT NOT NULL,
    code            TEXT NOT NULL,
    expires_at      INTEGER NOT NULL,
    origin          TEXT,
    claim_hash      TEXT,
    is_link_code    INTEGER NOT NULL,
    confirmed       INTEGER NOT NULL,
    claimed         INTEGER NOT NULL,
    player          INTEGER,
    capability_hash BLOB,
    PRIMARY KEY (tenant_id, code)
) STRICT, WITHOUT ROWID;
CREATE INDEX pairings_by_expiry ON pairings (expires_at, is_link_code);
CREATE INDEX pairings_by_player ON pairings (player) WHERE player IS NOT NULL;

CREATE TABLE revoked_tokens (
    tenant_id     TEXT NOT NULL,
    revocation_id TEXT NOT NULL,
    PRIMARY KEY (tenant_id, revocation_id)
) STRICT, WITHOUT ROWID;

-- In order of arrival, with no index of SQLite's own: signal_log.hpp says why.
CREATE TABLE signals (
    position      INTEGER PRIMARY KEY,
    player        INTEGER NOT NULL,
    sequence      INTEGER NOT NULL,
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    source        TEXT NOT NULL,
    dedupe_key    TEXT NOT NULL,
    received_at   INTEGER NOT NULL,
    occurred_at   INTEGER,
    expires_at    INTEGER,
    evidence_hash BLOB,
    signature     BLOB NOT NULL,
    signed_as     INTEGER NOT NULL,
    checksum      INTEGER NOT NULL
) STRICT;

CREATE TABLE signals_by_sequence (
    player   INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (player, sequence)
) STRICT, WITHOUT ROWID;

CREATE TABLE signals_by_key (
    player   INTEGER NOT NULL,
    key_hash INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (player, key_hash, position)
) STRICT, WITHOUT ROWID;
)sql",
    R"sql(
ALTER TABLE store ADD COLUMN sender_key BLOB;  -- keys the hashes in senders and marks
UPDATE store SET sender_key = randomblob(32);
ALTER TABLE players ADD COLUMN unacknowledged_broadcasts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE signals ADD COLUMN is_broadcast INTEGER NOT NULL DEFAULT 0;

CREATE TABLE senders (
    hash      BLOB NOT NULL UNIQUE,
    id        TEXT NOT NULL,
    player    INTEGER NOT NULL,
    connector TEXT NOT NULL,
    linked_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
CREATE INDEX senders_by_player ON senders (player);

-- Events that had their effect, providers' nonces, and the dedupe keys of broadcasts.
CREATE TABLE marks (
    hash  BLOB PRIMARY KEY,
    value BLOB NOT NULL,
    at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE checkpoints (
    tenant_id TEXT NOT NULL,
    connector TEXT NOT NULL,
    json      TEXT NOT NULL,
    PRIMARY KEY (tenant_id, connector)
) STRICT;

CREATE TABLE history (
    tenant_id TEXT NOT NULL,
    number    INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    connector TEXT NOT NULL,
    kind      TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    signal    TEXT,
    player_id TEXT,
    PRIMARY KEY (tenant_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE scheduled (
    key           INTEGER PRIMARY KEY,
    tenant_id     TEXT NOT NULL,
    player        INTEGER,
    is_broadcast  INTEGER NOT NULL,
    due_at        INTEGER NOT NULL,
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    source        TEXT NOT NULL,
    dedupe_key    TEXT NOT NULL,
    received_at   INTEGER NOT NULL,
    occurred_at   INTEGER,
    expires_at    INTEGER,
    evidence_hash TEXT,
    reached       INTEGER NOT NULL,
    last_player   INTEGER
) STRICT;
CREATE INDEX scheduled_by_time ON scheduled (tenant_id, is_broadcast, due_at);
CREATE UNIQUE INDEX scheduled_by_key ON scheduled (player, dedupe_key) WHERE player IS NOT NULL;
)sql",
    R"sql(
ALTER TABLE players ADD COLUMN pruned_through INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN restored_sequence INTEGER;
ALTER TABLE marks ADD COLUMN tenant_id TEXT NOT NULL DEFAULT 'default';

-- Gaps of one player neither overlap nor touch.
-- Key columns come first, or the integrity check of SQLite 3.40 reports nulls that are not there.
CREATE TABLE gaps (
    player         INTEGER NOT NULL,
    last_sequence  INTEGER NOT NULL,
    first_sequence INTEGER NOT NULL,
    PRIMARY KEY (player, last_sequence)
) STRICT, WITHOUT ROWID;

CREATE TABLE pruned_keys (
    player      INTEGER NOT NULL,
    dedupe_key  TEXT NOT NULL,
    id          TEXT NOT NULL,
    sequence    INTEGER NOT NULL,
    received_at INTEGER NOT NULL,
    PRIMARY KEY (player, dedupe_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX pruned_keys_by_age ON pruned_keys (player, received_at);

-- A tenant merged in from another store keeps the key under which its senders and marks were hashed.
CREATE TABLE sender_keys (
    tenant_id  TEXT PRIMARY KEY,
    sender_key BLOB NOT NULL
) STRICT;
)sql",
    R"sql(
-- A player's last row here overrides its own row and its capability's: acknowledgement_log.hpp says why.
CREATE TABLE acknowledgements (
    position                  INTEGER PRIMARY KEY,
    player                    INTEGER NOT NULL,
    capability_hash           BLOB,  -- null, like the rest, once those rows hold the truth again
    expires_at                INTEGER,
    acknowledged              INTEGER,
    unacknowledged_broadcasts INTEGER
) STRICT;
)sql",
    R"sql(
-- Connectors' events, like broadcasts, are exempt from the limit on direct proposals.
ALTER TABLE signals RENAME is_broadcast TO is_exempt;
ALTER TABLE players RENAME unacknowledged_broadcasts TO unacknowledged_exempt;
ALTER TABLE acknowledgements RENAME unacknowledged_broadcasts TO unacknowledged_exempt;
ALTER TABLE players ADD COLUMN broadcasts_through INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN reset_through INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN awaits_cursor INTEGER NOT NULL DEFAULT 0;

ALTER TABLE pairings ADD COLUMN save_player_id TEXT;
CREATE INDEX pairings_waiting ON pairings (tenant_id, expires_at) WHERE NOT confirmed AND NOT is_link_code;

CREATE TABLE broadcasts (
    tenant_id     TEXT NOT NULL,
    number        INTEGER NOT NULL,
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    source        TEXT NOT NULL,
    dedupe_key    TEXT NOT NULL,
    received_at   INTEGER NOT NULL,
    occurred_at   INTEGER,
    expires_at    INTEGER,
    evidence_hash TEXT,
    PRIMARY KEY (tenant_id, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX broadcasts_by_expiry ON broadcasts (tenant_id, expires_at) WHERE expires_at IS NOT NULL;

-- A broadcast that was being copied goes on from here. Its dedupe key spares those who have it.
INSERT INTO broadcasts
SELECT tenant_id, row_number() OVER (PARTITION BY tenant_id ORDER BY last_player, key), id, name, source,
       dedupe_key, received_at, occurred_at, expires_at, evidence_hash
FROM scheduled WHERE last_player IS NOT NULL;
UPDATE players SET broadcasts_through = (SELECT count(*) FROM scheduled
    WHERE tenant_id = players.tenant_id AND is_broadcast = 1 AND last_player < players.key)
WHERE tenant_id IN (SELECT tenant_id FROM broadcasts);
DELETE FROM scheduled WHERE last_player IS NOT NULL;
ALTER TABLE scheduled DROP COLUMN reached;
ALTER TABLE scheduled DROP COLUMN last_player;
ALTER TABLE scheduled ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE scheduled ADD COLUMN is_exempt INTEGER NOT NULL DEFAULT 0;
CREATE INDEX scheduled_by_origin ON scheduled (tenant_id, origin, coalesce(player, 0));

CREATE INDEX history_by_connector ON history (tenant_id, connector, number);
CREATE INDEX history_by_signal ON history (tenant_id, connector, coalesce(signal, ''), number);
CREATE INDEX players_by_folded_name ON players (tenant_id, lower(name), name) WHERE name IS NOT NULL;

-- Links, senders and players that someone has ended, by a hash.
CREATE TABLE endings (
    tenant_id TEXT NOT NULL,
    hash      BLOB NOT NULL,
    PRIMARY KEY (tenant_id, hash)
) STRICT, WITHOUT ROWID;

ALTER TABLE signals ADD COLUMN values_json TEXT;
ALTER TABLE scheduled ADD COLUMN values_json TEXT;
ALTER TABLE scheduled ADD COLUMN is_retained INTEGER NOT NULL DEFAULT 0;
ALTER TABLE broadcasts ADD COLUMN values_json TEXT;
ALTER TABLE broadcasts ADD COLUMN is_retained INTEGER NOT NULL DEFAULT 0;
CREATE INDEX broadcasts_retained ON broadcasts (tenant_id, number) WHERE is_retained;

-- A player's signals by name, counted up to `tallied_through` when somebody asks.
ALTER TABLE players ADD COLUMN tallied_through INTEGER NOT NULL DEFAULT 0;
CREATE TABLE tallies (
    player        INTEGER NOT NULL,
    name          TEXT NOT NULL,
    count         INTEGER NOT NULL,
    first_at      INTEGER NOT NULL,
    last_at       INTEGER NOT NULL,
    last_sequence INTEGER NOT NULL,
    values_json   TEXT,  -- of a report's last
    PRIMARY KEY (player, name)
) STRICT, WITHOUT ROWID;

-- What a rule remembers for one player, one sender or everyone; then the senders or values that it has counted.
CREATE TABLE rule_states (
    tenant_id   TEXT NOT NULL,
    scope       BLOB NOT NULL,
    owner       TEXT NOT NULL,
    player      INTEGER,
    amount      INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    detail      TEXT NOT NULL,
    expires_at  INTEGER,
    due_at      INTEGER,
    orphaned_at INTEGER,
    PRIMARY KEY (tenant_id, scope)
) STRICT, WITHOUT ROWID;
CREATE INDEX rule_states_by_player ON rule_states (player) WHERE player IS NOT NULL;
CREATE INDEX rule_states_by_due ON rule_states (tenant_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX rule_states_of_goals ON rule_states (tenant_id, owner, at) WHERE detail >= 'goal ' AND detail < 'goal!';
CREATE TABLE rule_members (
    tenant_id TEXT NOT NULL,
    scope     BLOB NOT NULL,
    member    BLOB NOT NULL,
    amount    INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    detail    TEXT NOT NULL,
    PRIMARY KEY (tenant_id, scope, member)
) STRICT, WITHOUT ROWID;
CREATE INDEX rule_members_by_time ON rule_members (tenant_id, scope, at);

-- Sealed, and only where a connector writes to its senders.
ALTER TABLE senders ADD COLUMN address BLOB;
CREATE INDEX senders_with_address ON senders (connector, expires_at) WHERE address IS NOT NULL;

CREATE TABLE open_signals (
    player      INTEGER NOT NULL,
    sequence    INTEGER NOT NULL,
    id          TEXT NOT NULL,
    name        TEXT NOT NULL,
    values_json TEXT NOT NULL,
    expires_at  INTEGER,
    is_restored INTEGER NOT NULL,
    tenant_id   TEXT NOT NULL,
    PRIMARY KEY (player, sequence)
) STRICT, WITHOUT ROWID;
CREATE INDEX open_signals_by_expiry ON open_signals (tenant_id, expires_at, player, sequence)
WHERE expires_at IS NOT NULL;

CREATE TABLE actions (
    key        INTEGER PRIMARY KEY,
    tenant_id  TEXT NOT NULL,
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    target     TEXT NOT NULL,
    queue      BLOB NOT NULL,
    player     INTEGER,
    sender     BLOB,
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    tries      INTEGER NOT NULL,
    error      TEXT NOT NULL,
    content    BLOB NOT NULL,
    due_at     INTEGER,
    UNIQUE (id, tenant_id)
) STRICT;
CREATE INDEX actions_by_state ON actions (tenant_id, state, key);
CREATE INDEX actions_by_queue ON actions (queue, key) WHERE state = 'waiting';
CREATE INDEX actions_by_due ON actions (tenant_id, target, due_at, key) WHERE due_at IS NOT NULL;
CREATE INDEX actions_by_expiry ON actions (tenant_id, expires_at) WHERE state = 'waiting';
CREATE INDEX actions_by_player ON actions (player) WHERE player IS NOT NULL;
CREATE INDEX actions_by_sender ON actions (sender) WHERE sender IS NOT NULL;

CREATE TABLE connections (
    tenant_id  TEXT NOT NULL,
    id         TEXT NOT NULL,
    connector  TEXT NOT NULL,
    player     INTEGER,
    account    BLOB,
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    content    BLOB NOT NULL,
    UNIQUE (tenant_id, id)
) STRICT;
CREATE UNIQUE INDEX connections_by_account ON connections (tenant_id, account) WHERE account IS NOT NULL;
CREATE INDEX connections_by_player ON connections (player, tenant_id, created_at);
CREATE INDEX connections_by_state ON connections (tenant_id, connector, state, player, id);

CREATE TABLE receipts (
    player    INTEGER NOT NULL,
    signal_id TEXT NOT NULL,
    content   BLOB NOT NULL,
    PRIMARY KEY (player, signal_id)
) STRICT, WITHOUT ROWID;
)sql",
};

}  // namespace

std::int64_t latest_schema() {
    return std::ssize(migrations);
}

std::int64_t read_schema(Connection& connection) {
    const bool is_new = connection.integer("SELECT count(*) FROM sqlite_schema") == 0;
    if (!is_new && connection.integer("PRAGMA application_id") != application_id) {
        throw Error("is another program's database; name a file that does not exist yet");
    }
    const std::int64_t version = connection.integer("PRAGMA user_version");
    if (version > std::ssize(migrations)) {
        throw Error("has schema " + std::to_string(version) +
                    ", from a newer release; this one reads up to " + std::to_string(migrations.size()));
    }
    return version;
}

void prepare_schema(Connection& connection) {
    std::int64_t version = read_schema(connection);
    connection.run_script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
        "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 33554432");
    connection.checkpoint_in_small_steps();
    for (; version < std::ssize(migrations); ++version) {
        connection.run_script(std::string("BEGIN IMMEDIATE;") + migrations.at(version) +
                              "PRAGMA application_id = " + std::to_string(application_id) +
                              "; PRAGMA user_version = " + std::to_string(version + 1) + "; COMMIT");
    }
}

}  // namespace reality::bridge::sqlite
