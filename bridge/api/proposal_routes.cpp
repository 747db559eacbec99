#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/proposals.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

constexpr std::size_t batch_size_max = 500;

int acceptance_status(const Acceptance& acceptance) {
    return acceptance.duplicate ? 200 : 202;
}

JsonObject acceptance_json(const Acceptance& acceptance) {
    JsonObject json{{"id", acceptance.id}};
    if (acceptance.sequence > 0) json.set("sequence", acceptance.sequence);
    json.set("duplicate", acceptance.duplicate);
    return json;
}

std::string ident_or_nothing(const Json& value) {
    return std::string(wire::is_ident(value.text()) ? value.text() : "");
}

Submission read_submission(const Call& call, const Json& body, const std::optional<ConnectorToken>& token,
                           Audience audience = Audience::one_player) {
    Submission submission;
    Proposal& proposal = submission.proposal;
    submission.attempt([&] { proposal = read_proposal(body, call.settings().manifest, audience); });
    // So that the operator can find the refusal by its signal or its player.
    if (submission.refusal)
        proposal = {ident_or_nothing(body["playerId"]), {.name = ident_or_nothing(body["signal"])}};
    submission.attempt([&] {
        if (!token) throw Refusal(problems::token_format);
        const ProposalRequest request{proposal.player_id, proposal.content.source, proposal.content.name};
        submission.is_allowed = proposal.is_broadcast()
                                    ? token->may_broadcast(call.token_context(), request)
                                    : call.tenant.may_propose(*token, call.token_context(), request);
    });
    return submission;
}

// Not among the rule's effects: lines built on the store's thread and freed on this one slow a batch down.
void log_acceptance(Log& log, const Proposal& proposal, const Acceptance& accepted) {
    const std::string& signal = proposal.content.name;
    if (!accepted.due_at_ms) {
        log.info("signal.accepted",
                 {{"playerId", proposal.player_id}, {"sequence", accepted.sequence}, {"signal", signal}});
    } else if (proposal.is_broadcast()) {
        log.info("broadcast.accepted", {{"signal", signal}, {"dueAt", *accepted.due_at_ms}});
    } else {
        log.info("signal.scheduled",
                 {{"playerId", proposal.player_id}, {"signal", signal}, {"dueAt", *accepted.due_at_ms}});
    }
}

// The operator's list also holds what was refused before it reached the store.
void report_outcome(const Call& call, const Proposer& proposer, const Submission& submission,
                    bool has_credential) {
    const auto& [proposal, is_allowed, acceptance, refusal] = submission;
    if (!refusal) {
        if (!acceptance.duplicate) log_acceptance(call.runtime.log, proposal, acceptance);
        if (proposer.is_recorded) return;
        return call.tenant.recent.add(call.now_ms(), proposer,
                                      outcome_code(outcome_of(submission, call.now_ms())),
                                      proposal.content.name, proposal.player_id);
    }
    const Problem& problem = refusal->problem;
    call.tenant.recent.add_refusal(call.now_ms(), proposer, problem,
                                   !has_credential || problem.is_bad_credential(), proposal.content.name,
                                   proposal.player_id);
    if (problem.is_bad_credential())
        call.runtime.log.warning("signal.refused",
                                 {{"code", problem.code}, {"signal", proposal.content.name}});
}

Response submission_response(const Submission& submission) {
    if (submission.refusal) throw Refusal(*submission.refusal);
    return json_response(acceptance_status(submission.acceptance), acceptance_json(submission.acceptance));
}

Task<Response> propose_one(const Call& call, Proposer proposer, const Json& body,
                           const std::optional<ConnectorToken>& token, Audience audience) {
    Submission submission = read_submission(call, body, token, audience);
    if (token && !submission.refusal) {
        const Submit rule{{&submission, 1}, token->revocation_ids(), proposer};
        co_await call.write(rule);
    }
    report_outcome(call, proposer, submission, token.has_value());
    co_return submission_response(submission);
}

std::vector<Submission> read_batch(const Call& call) {
    const Json body = call.body();
    const Json& proposals = body["signals"];
    if (!proposals.is_array() || proposals.as_array().empty() ||
        proposals.as_array().size() > batch_size_max) {
        throw Refusal(problems::shape, {{"message", "signals: expected a list of 1 to " +
                                                        std::to_string(batch_size_max) + " proposals"}});
    }
    std::vector<Submission> submissions;
    submissions.reserve(proposals.as_array().size());
    for (const Json& proposal : proposals.as_array())
        submissions.push_back(read_submission(call, proposal, call.token));
    return submissions;
}

Json demo_webhook_proposal(const Call& call, const config::DemoWebhook& hook) {
    const std::string signature = "sha256=" + to_hex(hmac_sha256(hook.secret, call.raw_body()));
    if (!equals_in_constant_time(call.request.header("x-web-scumm-signature"), signature))
        throw Refusal(problems::signature);

    const Json body = call.body();
    const std::string_view event = body["event"].text();
    std::string_view signal;
    for (const auto& [name, mapped] : hook.signals) {
        if (name == event || (mapped == event && signal.empty())) signal = mapped;
    }
    if (signal.empty()) throw Refusal(problems::unknown_event);
    const std::string id = reading_body([&] { return Field(body)["id"].string(1); });
    return JsonObject{{"playerId", body["playerId"]},
                      {"signal", signal},
                      {"source", hook.source},
                      {"dedupeKey", std::string(call.argument) + ":" + id}};
}

// The operator need not spell out what the bridge knows or can make up.
Proposal read_operator_proposal(const Call& call, Json body) {
    const auto& sources = call.settings().manifest.sources;
    const auto declared = sources.find(body["signal"].text());
    if (declared == sources.end()) throw Refusal(problems::unknown_signal);
    body.as_object().set("source", declared->second);
    if (!body.find("dedupeKey"))
        body.as_object().set("dedupeKey", "operator:" + to_hex(call.runtime.entropy(16)));
    return read_proposal(body, call.settings().manifest,
                         body["everyone"] == true ? Audience::everyone : Audience::one_player);
}

Task<Response> post_signal(const Call& call) {
    const Json body = call.body();
    co_return co_await propose_one(call, token_holder, body, call.token, Audience::one_player);
}

Task<Response> post_broadcast(const Call& call) {
    const Json body = call.body();
    co_return co_await propose_one(call, token_holder, body, call.token, Audience::everyone);
}

Task<Response> post_batch(const Call& call) {
    // Before the body, so that a stranger cannot have a megabyte of JSON parsed.
    if (!call.token) throw Refusal(problems::token_format);
    const Lane::Pass pass = co_await call.enter_batch_lane();
    std::vector<Submission> submissions = read_batch(call);
    const Submit rule{submissions, call.token->revocation_ids()};
    co_await call.write(rule);

    JsonArray results;
    for (const Submission& submission : submissions) {
        report_outcome(call, token_holder, submission, true);
        const auto& refusal = submission.refusal;
        if (refusal) ++call.metrics().refusals[refusal->problem.code];
        JsonObject result = refusal ? net::refusal_json(*refusal) : acceptance_json(submission.acceptance);
        result.set("status", refusal ? refusal->problem.status : acceptance_status(submission.acceptance));
        results.emplace_back(std::move(result));
    }
    co_return list_response("results", std::move(results));
}

Task<Response> post_operator_signal(const Call& call) {
    return send_by_hand(call, {"operator", "send"}, call.body());
}

}  // namespace

Task<Response> send_by_hand(const Call& call, Proposer proposer, Json body) {
    Submission submission{read_operator_proposal(call, std::move(body))};
    co_await call.write([&](const Ledger& ledger) {
        Proposal& proposal = submission.proposal;
        const auto named = proposal.is_broadcast() ? std::nullopt : ledger.player_called(proposal.player_id);
        if (named) proposal.player_id = named->id;
        submit(ledger, proposer, submission, "");
    });
    report_outcome(call, proposer, submission, true);
    co_return submission_response(submission);
}

Task<Response> post_demo_webhook(const Call& call, const std::string& name, const config::DemoWebhook& hook) {
    const Proposer webhook{name, "webhook"};
    call.metrics().last_event_at_ms[name] = call.now_ms();
    Json proposal;
    try {
        proposal = demo_webhook_proposal(call, hook);
    } catch (const Refusal& refusal) {
        call.tenant.recent.add_refusal(call.now_ms(), webhook, refusal.problem,
                                       refusal.problem.is_bad_credential() || call.request.body_too_large);
        throw;
    }
    const auto token = call.tenant.verified_token(hook.token);
    co_return co_await propose_one(call, webhook, proposal, token, Audience::one_player);
}

Routes proposal_routes() {
    return {{"POST", "/v1/signals", Caller::token_holder, post_signal},
            {"POST", "/v1/signals/batch", Caller::token_holder, post_batch, Route::First::body_size,
             &config::Limits::batch_bytes},
            {"POST", "/v1/broadcasts", Caller::token_holder, post_broadcast},
            {"POST", "/v1/admin/signals", Caller::the_operator, post_operator_signal, Route::First::body}};
}

}  // namespace reality::bridge
