#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/ledger/sequencing.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality {
namespace {

constexpr std::size_t batch_size_max = 500;

// One proposal on its way from a request's body to its answer.
class Submission {
public:
    Submission(const Json& body, const Manifest& manifest) {
        attempt([&] { proposal_ = read_proposal(body, manifest); });
    }

    void authorise(const std::optional<ConnectorToken>& token, const TokenContext& context) {
        attempt([&] {
            if (!token) throw Refusal(problems::token_format);
            allowed_ = token->may_propose(context, {proposal_.player_id, proposal_.source, proposal_.signal});
        });
    }

    void record(const Ledger& ledger, const ConnectorToken& token) {
        attempt([&] {
            if (ledger.is_revoked(token.revocation_ids())) throw Refusal(problems::token_revoked);
            if (!allowed_) throw Refusal(problems::denied);
            acceptance_ = accept_proposal(ledger, proposal_, token.revocation_ids().front());
        });
    }

    void announce(Runtime& runtime) const {
        if (refusal_ && refusal_->problem.is_bad_credential()) {
            runtime.log.warning("signal.refused",
                                {{"code", refusal_->problem.code}, {"signal", proposal_.signal}});
        }
        if (refusal_ || acceptance_.duplicate) return;
        runtime.hub.publish(acceptance_.player, acceptance_.signal);
        runtime.log.info("signal.accepted", {{"playerId", proposal_.player_id},
                                             {"sequence", acceptance_.signal.sequence},
                                             {"signal", proposal_.signal}});
    }

    const std::optional<Refusal>& refusal() const { return refusal_; }

    int status() const {
        if (refusal_) return refusal_->problem.status;
        return acceptance_.duplicate ? 200 : 202;
    }

    JsonObject answer() const {
        if (refusal_) return refusal_json(*refusal_);
        return {{"id", acceptance_.id},
                {"sequence", acceptance_.signal.sequence},
                {"duplicate", acceptance_.duplicate}};
    }

private:
    // The first refusal stands, and later steps are skipped.
    template <typename Step>
    void attempt(Step step) {
        if (refusal_) return;
        try {
            step();
        } catch (const Refusal& refusal) {
            refusal_ = refusal;
        }
    }

    Proposal proposal_;
    bool allowed_ = false;
    Acceptance acceptance_;
    std::optional<Refusal> refusal_;
};

Task<Response> propose_one(const Call& call, const Json& body, std::string_view token_text) {
    Submission submission(body, call.settings().manifest);
    const auto token = call.site.verified_token(token_text);
    submission.authorise(token, call.token_context());
    if (!submission.refusal())
        co_await call.write([&](const Ledger& ledger) { submission.record(ledger, *token); });
    submission.announce(call.runtime);
    if (submission.refusal()) throw Refusal(*submission.refusal());
    co_return json_response(submission.status(), submission.answer());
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
        submissions.emplace_back(proposal, call.settings().manifest);
    return submissions;
}

Json demo_webhook_proposal(const Call& call, const DemoWebhook& hook) {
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

}  // namespace

Task<Response> post_signal(const Call& call) {
    const Json body = call.body();
    co_return co_await propose_one(call, body, call.request.bearer());
}

Task<Response> post_batch(const Call& call) {
    // Before the body, so that a stranger cannot have a megabyte of JSON parsed.
    call.raw_body();
    const auto token = call.site.verified_token(call.request.bearer());
    if (!token) throw Refusal(problems::token_format);

    std::vector<Submission> submissions = read_batch(call);
    const TokenContext context = call.token_context();
    for (Submission& submission : submissions) submission.authorise(token, context);
    co_await call.write([&](const Ledger& ledger) {
        for (Submission& submission : submissions) submission.record(ledger, *token);
    });

    JsonArray results;
    for (const Submission& submission : submissions) {
        submission.announce(call.runtime);
        results.emplace_back(submission.answer()).as_object().set("status", submission.status());
    }
    JsonObject answer;
    answer.set("results", std::move(results));
    co_return json_response(200, std::move(answer));
}

Task<Response> post_hook(const Call& call) {
    const auto hook = call.settings().webhooks.find(call.argument);
    if (hook == call.settings().webhooks.end()) throw Refusal(problems::unknown_hook);
    const Json proposal = demo_webhook_proposal(call, hook->second);
    co_return co_await propose_one(call, proposal, hook->second.token);
}

}  // namespace reality
