#include "reality/bridge/tokens/connector_token.hpp"

#include <algorithm>
#include <array>

#include "reality/bridge/tokens/authorizer.hpp"
#include "reality/bridge/tokens/token.hpp"
#include "reality/codec/error.hpp"

namespace reality {
namespace {

using biscuit::Binary;
using biscuit::Check;
using biscuit::Op;
using biscuit::Policy;
using biscuit::Predicate;
using biscuit::Query;
using biscuit::Term;

Predicate predicate_of(std::string_view name, Term term) {
    Predicate predicate{std::string(name)};
    predicate.terms.push_back(std::move(term));
    return predicate;
}

Predicate string_fact(std::string_view name, std::string_view value) {
    return predicate_of(name, Term::string(value));
}

Term date_at(std::int64_t time_ms) {
    return Term::date(std::max<std::int64_t>(time_ms, 0) / 1000);
}

/// check if time($t), $t < expiry
Check expiry_check(std::int64_t expires_at_ms) {
    const Term time = Term::variable("t");
    const Query query{.body = {predicate_of("time", time)},
                      .expressions = {{Op::of(time), Op::of(date_at(expires_at_ms)), Op::of(Binary::less)}}};
    return {.queries = {query}};
}

std::optional<std::int64_t> expiry_in(const Check& check) {
    if (check.kind != Check::Kind::one || check.queries.size() != 1) return std::nullopt;
    const Query& query = check.queries.front();
    if (query.body.size() != 1 || query.body.front().name != "time" || query.expressions.size() != 1)
        return std::nullopt;
    const auto& ops = query.expressions.front();
    if (ops.size() != 3 || ops[2].kind != Op::Kind::binary || ops[2].binary != Binary::less ||
        ops[1].term.type != date_at(0).type)
        return std::nullopt;
    return std::clamp<std::int64_t>(ops[1].term.number, 0, INT64_MAX / 1000) * 1000;
}

std::optional<std::int64_t> earliest_expiry(const std::vector<biscuit::Block>& blocks) {
    std::optional<std::int64_t> earliest;
    for (const biscuit::Block& block : blocks) {
        for (const Check& check : block.checks) {
            if (const auto expiry = expiry_in(check))
                earliest = std::min(*expiry, earliest.value_or(*expiry));
        }
    }
    return earliest;
}

/// check if request_player($p), [players].contains($p)
Check players_check(const std::vector<std::string>& players) {
    Term list = Term::array({});
    for (const std::string& id : players) list.items.push_back(Term::string(id));
    const Term player = Term::variable("p");
    const Query query{.body = {predicate_of("request_player", player)},
                      .expressions = {{Op::of(list), Op::of(player), Op::of(Binary::contains)}}};
    return {.queries = {query}};
}

/// right(true), and for each name: request_name($name), name($name)
Query matching_grant(std::optional<std::string_view> right, std::initializer_list<std::string_view> names) {
    Query query;
    if (right) query.body.push_back(predicate_of(*right, Term::boolean(true)));
    for (const std::string_view name : names) {
        query.body.push_back(predicate_of("request_" + std::string(name), Term::variable(name)));
        query.body.push_back(predicate_of(name, Term::variable(name)));
    }
    return query;
}

template <typename... Facts>
bool is_allowed(const biscuit::Program& program, const Policy& policy, const TokenContext& context,
                Facts... request) {
    const std::array facts{predicate_of("time", date_at(context.now_ms)),
                           string_fact("request_game", context.game_id),
                           string_fact("request_audience", context.audience),
                           string_fact("request_tenant", context.tenant_id), std::move(request)...};
    return biscuit::authorize(program, {.facts = facts, .policies = {&policy, 1}}).allowed;
}

void add_connector_rights(biscuit::Block& block, const Grant& grant) {
    for (const std::string& source : grant.sources) block.facts.push_back(string_fact("source", source));
    for (const std::string& signal : grant.signals) block.facts.push_back(string_fact("signal", signal));
    if (grant.any_signal) {
        // A rule, so that any bridge's policy finds the fact that it asks for.
        const Term signal = Term::variable("signal");
        block.rules.push_back(
            {predicate_of("signal", signal), Query{.body = {predicate_of("request_signal", signal)}}});
    }
    if (grant.players) {
        for (const std::string& player : *grant.players) block.facts.push_back(string_fact("player", player));
    } else {
        block.facts.push_back(predicate_of("any_player", Term::boolean(true)));
    }
    if (grant.may_pair) block.facts.push_back(predicate_of("pair", Term::boolean(true)));
    if (grant.may_hand_over) block.facts.push_back(predicate_of("events", Term::boolean(true)));
}

// Under names of their own, which no policy for proposals asks for, here or in any other bridge.
void add_panel_rights(biscuit::Block& block, const Grant& grant) {
    for (const std::string& player : grant.players.value())
        block.facts.push_back(string_fact("panel_player", player));
    for (const std::string& signal : grant.signals)
        block.facts.push_back(string_fact("panel_signal", signal));
}

std::vector<std::string> texts_of(const biscuit::Block& block, std::string_view fact_name) {
    std::vector<std::string> texts;
    for (const Predicate& fact : block.facts) {
        if (fact.name == fact_name && fact.terms.size() == 1) texts.push_back(fact.terms.front().text);
    }
    return texts;
}

bool is_for_any_player(const biscuit::Block& authority) {
    return std::ranges::any_of(authority.facts, [](const Predicate& fact) {
        return fact.name == "any_player" && fact.terms.size() == 1 &&
               fact.terms[0].type == Term::boolean(true).type && fact.terms[0].number == 1;
    });
}

bool asks_for_player(const biscuit::Block& block) {
    const auto asks = [](const Query& query) {
        return std::ranges::count(query.body, "request_player", &Predicate::name) > 0;
    };
    return std::ranges::any_of(block.rules, asks, &biscuit::Rule::query) ||
           std::ranges::any_of(block.checks,
                               [&](const Check& check) { return std::ranges::any_of(check.queries, asks); });
}

void require_usable(const Grant& grant) {
    if (date_at(grant.expires_at_ms).number == 0) throw Error("the token needs an expiry");
    if (grant.is_panel && (grant.signals.empty() || !grant.players || grant.players->empty()))
        throw Error("a panel's token needs players and signals");
    if (grant.may_pair || grant.may_hand_over || grant.is_panel) return;
    if (grant.sources.empty()) throw Error("the token would allow nothing: it names no source");
    if (grant.signals.empty() && !grant.any_signal)
        throw Error("the token would allow nothing: it names no signal");
    if (grant.players && grant.players->empty())
        throw Error("the token would allow nothing: it names no player");
}

}  // namespace

std::string mint_token(const Grant& grant, const SigningKey& root) {
    require_usable(grant);
    biscuit::Block block{.facts = {string_fact("connector", grant.connector),
                                   string_fact("game", grant.game_id),
                                   string_fact("audience", grant.audience)}};
    grant.is_panel ? add_panel_rights(block, grant) : add_connector_rights(block, grant);
    if (grant.tenant_id)
        block.checks.push_back(
            {.queries = {Query{.body = {string_fact("request_tenant", *grant.tenant_id)}}}});
    block.checks.push_back(expiry_check(grant.expires_at_ms));
    return biscuit::mint(block, root);
}

std::string attenuate_token(std::string_view text, const Narrowing& narrowing) {
    biscuit::Block block;
    if (narrowing.players) block.checks.push_back(players_check(*narrowing.players));
    if (narrowing.expires_at_ms) block.checks.push_back(expiry_check(*narrowing.expires_at_ms));
    return biscuit::attenuate(text, block);
}

std::string reissue_token(std::string_view text, std::string_view old_public_key, const SigningKey& root) {
    return biscuit::reissue(text, {biscuit::Algorithm::ed25519, std::string(old_public_key)}, root);
}

struct ConnectorToken::Content {
    biscuit::Program program;
    std::vector<std::string> revocation_ids;
    std::optional<std::int64_t> expires_at_ms;
    /// As granted. A holder's checks may leave fewer players.
    PanelRights panel;
    bool treats_players_alike;
};

ConnectorToken ConnectorToken::verify(std::string_view text, std::string_view root_public_key) {
    auto token = biscuit::verify(text, {biscuit::Algorithm::ed25519, std::string(root_public_key)});
    const auto expires_at_ms = earliest_expiry(token.blocks);
    const bool is_alike =
        is_for_any_player(token.blocks.front()) && std::ranges::none_of(token.blocks, asks_for_player);
    PanelRights panel{texts_of(token.blocks.front(), "panel_player"),
                      texts_of(token.blocks.front(), "panel_signal")};
    return ConnectorToken(std::make_shared<const Content>(
        Content{biscuit::Program(std::move(token.blocks)), std::move(token.revocation_ids), expires_at_ms,
                std::move(panel), is_alike}));
}

const std::vector<std::string>& ConnectorToken::revocation_ids() const {
    return content_->revocation_ids;
}

std::optional<std::int64_t> ConnectorToken::expires_at_ms() const {
    return content_->expires_at_ms;
}

bool ConnectorToken::may_propose(const TokenContext& context, const ProposalRequest& request) const {
    static const Policy policy{
        .queries = {matching_grant("any_player", {"game", "audience", "source", "signal"}),
                    matching_grant(std::nullopt, {"player", "game", "audience", "source", "signal"})}};
    return is_allowed(content_->program, policy, context, string_fact("request_player", request.player_id),
                      string_fact("request_source", request.source),
                      string_fact("request_signal", request.signal));
}

bool ConnectorToken::may_broadcast(const TokenContext& context, const ProposalRequest& request) const {
    static const Policy policy{
        .queries = {matching_grant("any_player", {"game", "audience", "source", "signal"})}};
    return is_allowed(content_->program, policy, context, string_fact("request_source", request.source),
                      string_fact("request_signal", request.signal));
}

bool ConnectorToken::may_pair(const TokenContext& context) const {
    static const Policy policy{.queries = {matching_grant("pair", {"game", "audience"})}};
    return is_allowed(content_->program, policy, context);
}

bool ConnectorToken::may_hand_over(const TokenContext& context, std::string_view connector) const {
    static const Policy policy{.queries = {matching_grant("events", {"game", "audience", "connector"})}};
    return is_allowed(content_->program, policy, context, string_fact("request_connector", connector));
}

PanelRights ConnectorToken::panel_rights(const TokenContext& context) const {
    static const Policy policy{.queries = {matching_grant(std::nullopt, {"game", "audience"})}};
    PanelRights rights = content_->panel;
    std::erase_if(rights.players, [&](const std::string& player) {
        return !is_allowed(content_->program, policy, context, string_fact("request_player", player));
    });
    return rights;
}

bool ConnectorToken::treats_players_alike() const {
    return content_->treats_players_alike;
}

bool ConnectorToken::is_panel() const {
    return !content_->panel.players.empty();
}

}  // namespace reality
