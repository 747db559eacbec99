#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/connectors/settings/shipped.hpp"

namespace reality::bridge {
namespace {

// To all other routes, a panel's token is no token.
void find_connector_token(Call& call) {
    call.token = call.tenant.verified_token(call.request.bearer());
    if (call.token && call.token->is_panel()) call.token.reset();
}

void authenticate_panel(Call& call) {
    call.token = call.tenant.verified_token(call.request.bearer());
    if (call.token) call.panel = call.token->panel_rights(call.token_context());
    if (call.panel.players.empty()) throw Refusal(problems::panel);
    call.requester.revocation_ids = call.token->revocation_ids();
}

void authenticate_source(Call& call) {
    find_connector_token(call);
    if (!call.token) throw Refusal(problems::token_format);
    const auto connector = call.connectors().find(call.argument);
    if (connector == call.connectors().end() || connector->second.provider != nullptr)
        throw Refusal(problems::unknown_connector);
    call.source = {.connector = &connector->second, .may_link = true};
    call.requester.revocation_ids = call.token->revocation_ids();
    const TokenContext context = call.token_context();
    if (call.token->may_hand_over(context, call.argument)) return;

    // A token made for one of quest'n'click's connectors will do, if it could send all that the rules can.
    const std::vector<connectors::Rule>& rules = connector->second.rules;
    const auto may_send = [&](const connectors::Rule& rule) {
        return call.token->may_broadcast(context, {.source = rule.source, .signal = rule.signal});
    };
    call.source.may_link = call.token->may_pair(context);
    if (!connectors::follows_manifest(connector->second.type) || !std::ranges::all_of(rules, may_send) ||
        (rules.empty() && !call.source.may_link))
        throw Refusal(problems::denied);
}

// Between `rotate --admin` and the reload that it asks for, the new token is known only to the directory.
bool is_operator_token(const Call& call, std::string_view bearer) try {
    return equals_in_constant_time(sha256_hex(bearer), call.settings().admin_token_hash) ||
           call.tenant.directory.is_staged_admin_token(bearer);
} catch (const Error&) {
    return false;
}

}  // namespace

void authenticate(const Route& route, Call& call) {
    if (route.checks_first == Route::First::body_size) call.raw_body();
    if (route.checks_first == Route::First::body) call.body();
    const std::string_view bearer = call.request.bearer();
    switch (route.caller) {
        case Caller::anyone:
        case Caller::signer: break;
        case Caller::anonymous:
            if (!call.tenant.anonymous.take(call.client, call.now_ms())) throw Refusal(problems::rate);
            break;
        case Caller::player: call.capability_hash = sha256(bearer); break;
        case Caller::token_holder: find_connector_token(call); break;
        case Caller::panel: authenticate_panel(call); break;
        case Caller::source: authenticate_source(call); break;
        case Caller::the_operator:
            if (!is_operator_token(call, bearer)) throw Refusal(problems::admin);
    }
}

}  // namespace reality::bridge
