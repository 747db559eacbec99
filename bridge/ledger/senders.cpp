#include "reality/bridge/ledger/senders.hpp"

#include "reality/bridge/ledger/pairing.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {
namespace {

using LinkKind = connectors::LinkRequest::Kind;

std::optional<Player> player_if_active(const Ledger& ledger, PlayerKey key) {
    auto player = ledger.tables.find_player(key);
    return player && ledger.is_active(*player) ? player : std::nullopt;
}

class Linker {
public:
    Linker(const Ledger& ledger, const Arrival& arrival)
        : ledger_(ledger),
          tables_(ledger.tables.connectors()),
          arrival_(arrival),
          sender_hash_(hash_of_sender(ledger, *arrival.connector, arrival.event.sender)),
          linked_(player_of_sender(ledger, *arrival.connector, arrival.event.sender)) {}

    Ruling link() {
        if (arrival_.link.kind == LinkKind::rejoin && !linked_) return {EventOutcome::not_linked};
        net::TokenBuckets& guesses = ledger_.tenant.wrong_codes;
        guesses.set_size(ledger_.limits().wrong_codes_per_sender);
        if (!guesses.has_token(guesser(), ledger_.now_ms)) return {EventOutcome::throttled};
        try {
            const PairingCode pairing = unconfirmed_pairing(ledger_, arrival_.link.code);
            // Whoever forged this sender would get their link, or a device on their player.
            if (arrival_.event.is_unverified && linked_ &&
                !(pairing.is_link_code && pairing.player == linked_->key))
                return {.outcome = EventOutcome::unverified, .player_id = linked_->id};
            const Player player = confirm(pairing);
            const Event& event = arrival_.event;
            add_sender(ledger_, *arrival_.connector, event.sender, player.key,
                       event.link_ms ? event.link_ms : arrival_.connector->link_ms);
            return {.outcome = EventOutcome::linked, .player_id = player.id};
        } catch (const Refusal&) {
            if (is_first_copy_of_guess()) {
                guesses.charge(guesser(), ledger_.now_ms);
                ledger_.note_usage(Allowance::wrong_codes, guesser());
            }
            return {EventOutcome::wrong_code};
        }
    }

    Ruling unlink() {
        const auto sender = tables_.find_sender(sender_hash_);
        if (!linked_ || !sender) return {EventOutcome::not_linked};
        if (arrival_.event.is_unverified)
            return {.outcome = EventOutcome::unverified, .player_id = linked_->id};
        drop_sender(ledger_, *sender);
        return {.outcome = EventOutcome::unlinked, .player_id = linked_->id};
    }

private:
    // Each way of giving a code has its own allowance, so that chat uses up none but that of plain words.
    std::string guesser() const {
        if (arrival_.link.kind != LinkKind::perhaps_link && !arrival_.event.is_link_inherited)
            return sender_hash_;
        return sender_hash_ + (is_plain_word(arrival_.link) ? " word" : " bare");
    }

    bool is_first_copy_of_guess() {
        const std::string& occurrence = arrival_.event.occurrence;
        return occurrence.empty() ||
               ledger_.add_new_mark(ledger_.private_hash(
                   {"wrong code", arrival_.connector->name, occurrence, arrival_.link.code}));
    }

    // The device joins the sender's player if the sender asks for that, or the game's save is that player's.
    Player confirm(const PairingCode& pairing) const {
        const bool rejoins = arrival_.link.kind == LinkKind::rejoin;
        if (rejoins && pairing.is_link_code) throw Refusal(problems::unknown_code);
        const bool joins = linked_ && (rejoins || pairing.save_player_id == linked_->id);
        return confirm_pairing(ledger_, pairing, {.id = joins ? id_of(linked_) : std::nullopt});
    }

    const Ledger& ledger_;
    ConnectorTables tables_;
    const Arrival& arrival_;
    std::string sender_hash_;
    std::optional<Player> linked_;
};

}  // namespace

std::string hash_of_sender(const Ledger& ledger, const connectors::Connector& connector,
                           std::string_view sender) {
    return ledger.private_hash({sender_hash_label, connector.name, sender});
}

std::optional<Player> player_of_sender(const Ledger& ledger, const connectors::Connector& connector,
                                       std::string_view sender) {
    if (sender.empty()) return std::nullopt;
    const std::string hash = hash_of_sender(ledger, connector, sender);
    const auto connection =
        connector.connects_accounts() ? ledger.connections().find_account(hash) : std::nullopt;
    if (connection && connection->player) return player_if_active(ledger, *connection->player);
    const auto link = ledger.tables.connectors().find_sender(hash);
    return link && !link->has_expired(ledger.now_ms) ? player_if_active(ledger, link->player) : std::nullopt;
}

std::optional<Player> own_player(const Ledger& ledger, const Arrival& arrival) {
    const Event& event = arrival.event;
    auto named =
        event.player.empty() ? std::nullopt : ledger.tables.find_player(ledger.tenant_id(), event.player);
    return named && ledger.is_active(*named) ? named
                                             : player_of_sender(ledger, *arrival.connector, event.sender);
}

std::optional<Player> default_recipient(const Ledger& ledger, const Arrival& arrival) {
    if (!arrival.is_on_account()) return own_player(ledger, arrival);
    const auto connection =
        ledger.connections().find_account(hash_of_sender(ledger, *arrival.connector, arrival.event.account));
    if (!connection) return std::nullopt;
    return connection->player ? player_if_active(ledger, *connection->player) : own_player(ledger, arrival);
}

void add_sender(const Ledger& ledger, const connectors::Connector& connector, std::string_view sender,
                PlayerKey player, std::optional<std::int64_t> life_ms) {
    ConnectorTables tables = ledger.tables.connectors();
    SenderLink link{hash_of_sender(ledger, connector, sender), ledger.new_id("l-"), player, connector.name,
                    ledger.now_ms};
    if (life_ms) link.expires_at_ms = ledger.now_ms + *life_ms;
    if (const auto earlier = tables.find_sender(link.hash)) {
        if (earlier->player == player) link.id = earlier->id;
        if (earlier->player != player) drop_sender(ledger, *earlier);
    }
    tables.put_sender(link);
    for (const SenderLink& other : tables.senders_of(player)) {
        if (other.has_expired(ledger.now_ms)) tables.erase_sender(other.hash);
    }
    const auto senders = tables.senders_of(player);
    if (std::ssize(senders) > ledger.limits().senders_per_player) drop_sender(ledger, senders.front());
}

std::vector<SenderLink> live_senders(const Ledger& ledger, PlayerKey player) {
    std::vector<SenderLink> senders = ledger.tables.connectors().senders_of(player);
    std::erase_if(senders, [&](const SenderLink& sender) { return sender.has_expired(ledger.now_ms); });
    return senders;
}

void keep_address(const Ledger& ledger, const Arrival& arrival) {
    if (!arrival.connector->writes_to_senders() || arrival.event.reply_to.is_null()) return;
    const std::string& address = arrival.event.sender;
    const std::string hash = hash_of_sender(ledger, *arrival.connector, address);
    if (player_of_sender(ledger, *arrival.connector, address) && !address_of_sender(ledger, hash))
        ledger.tables.connectors().set_address(hash, seal(ledger.profile.sealing_key, address));
}

std::optional<std::string> address_of_sender(const Ledger& ledger, std::string_view sender_hash) {
    const auto link = ledger.tables.connectors().find_sender(sender_hash);
    return link && link->sealed_address ? unseal(ledger.profile.sealing_key, *link->sealed_address)
                                        : std::nullopt;
}

void forget_unused_addresses(const Ledger& ledger) {
    ConnectorTables tables = ledger.tables.connectors();
    for (const std::string& name : tables.connectors_with_addresses(ledger.tenant_id())) {
        const auto found = ledger.profile.connectors.find(name);
        const bool writes = found != ledger.profile.connectors.end() && found->second.writes_to_senders();
        tables.erase_addresses(ledger.tenant_id(), name, writes ? ledger.now_ms : safe_integer_max);
    }
}

bool is_plain_word(const connectors::LinkRequest& request) {
    return std::ranges::none_of(request.code, is_digit);
}

Ruling link_sender(const Ledger& ledger, const Arrival& arrival) {
    return Linker(ledger, arrival).link();
}

Ruling unlink_sender(const Ledger& ledger, const Arrival& arrival) {
    return Linker(ledger, arrival).unlink();
}

Ruling give_link_code(const Ledger& ledger, const Arrival& arrival) {
    const auto player = own_player(ledger, arrival);
    if (!player) return {EventOutcome::not_linked};
    if (arrival.event.is_unverified) return {.outcome = EventOutcome::unverified, .player_id = player->id};
    try {
        return {.outcome = EventOutcome::link_code,
                .player_id = player->id,
                .reply = start_link_code(ledger, *player).code};
    } catch (const Refusal&) {
        return {.outcome = EventOutcome::throttled, .player_id = player->id};
    }
}

}  // namespace reality::bridge
