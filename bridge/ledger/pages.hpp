#pragma once

#include "reality/bridge/ledger/links.hpp"
#include "reality/transport/wire/filler.hpp"

// What a game reads: its signals from a cursor on, with a filler wherever there is none to give.
namespace reality::bridge {

struct SignedSignal {
    std::int64_t sequence = 0;
    /// Empty for one that is announced unsigned, and must be read from the store.
    std::string jws;
    bool expires = false;
};

/// It is the same each time.
StoredSignal filler_for(const Player& player, std::int64_t sequence, wire::Filler kind = wire::Filler::gap);

/// The sequences of a range that are neither among its `stored` signals nor in a recorded gap.
std::vector<std::int64_t> lost_sequences(Tables& tables, PlayerKey player,
                                         const std::vector<StoredSignal>& stored, std::int64_t after,
                                         std::int64_t through);

struct Page {
    PlayerLink link;
    /// Consecutive, from the cursor on.
    std::vector<StoredSignal> stored;
    /// The same, once they are signed.
    std::vector<SignedSignal> signals;
};

/// Refuses a cursor past the player's last sequence.
Page read_page(const Ledger& ledger, PlayerLink link, std::int64_t after, std::int64_t limit);

/// The same from a capability. It gives nothing while `prepare` has work to do, which takes a write.
struct ReadPage {
    std::string_view capability_hash;
    std::int64_t after = 0;
    std::int64_t limit = 0;
    /// A page that would be longer comes empty, with its link alone.
    std::int64_t length_max = safe_integer_max;
    /// For a store that cannot be written: gives what is there, wherever that is safe.
    bool makes_do = false;

    std::optional<Page> operator()(const Ledger& ledger) const;
    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const;

    /// Learns the game's cursor after a restore, renews the link, and numbers a share of the broadcasts.
    void prepare(const Ledger& ledger) const;
};

struct PrepareAndReadPage : ReadPage {
    std::optional<Page> operator()(const Ledger& ledger) const {
        prepare(ledger);
        return ReadPage::operator()(ledger);
    }
};

}  // namespace reality::bridge
