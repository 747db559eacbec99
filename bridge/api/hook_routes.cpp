#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/service.hpp"
#include "reality/bridge/ledger/events.hpp"
#include "reality/connectors/providers/mail_form.hpp"

// The route by which providers' webhooks come in.
namespace reality::bridge {
namespace {

// False when the store failed. The answer stays the same, since a provider may drop an endpoint that fails
// a handshake or a probe.
Task<bool> record_request(const Call& call, const connectors::Connector& connector, std::string_view kind,
                          EventOutcome outcome) {
    try {
        co_await call.write(touching_nothing(
            [&](const Ledger& ledger) { record_outcome(ledger, connector.name, kind, {outcome}); }));
        co_return true;
    } catch (const StorageError& error) {
        call.runtime.note_store_failure(error.what());
        co_return false;
    }
}

// A bad signature or clock can be mended, and so can a proxy that compresses. Then a retry succeeds.
Response hook_refusal_response(const connectors::Provider& provider, const Refusal& refusal) {
    Response response = net::refusal_response(refusal);
    if (refusal.problem.code != problems::body_size.code && refusal.problem.code != problems::shape.code)
        return response;
    if (provider.no_retry.status != 0) response.status = provider.no_retry.status;
    if (!provider.no_retry.header.empty())
        response.headers.push_back({std::string(provider.no_retry.header), "1"});
    return response;
}

Response hook_response(const connectors::HookDelivery& delivery, const Answer& answer) {
    connectors::HookReply reply = delivery.reply(answer);
    return {.status = reply.status, .content_type = reply.content_type, .body = std::move(reply.body)};
}

// Anyone can send these, so the log and the history take only as many as the address may fail. All are
// counted.
Task<Response> refuse_hook(const Call& call, const connectors::Connector& connector, EventOutcome outcome,
                           Refusal refusal) {
    call.metrics().count_event(connector.name, outcome_code(outcome), call.now_ms());
    ++call.metrics().refusals[refusal.problem.code];
    if (call.tenant.failures.take(call.client, call.now_ms())) {
        const JsonObject members{{"connector", connector.name},
                                 {"outcome", outcome_code(outcome)},
                                 {"message", *net::refusal_json(refusal).find("message")}};
        call.runtime.log.warning("hook.refused", members);
        co_await record_request(call, connector, "", outcome);
    }
    // Returned rather than thrown, so that it never becomes a 429: Discord drops an endpoint that answers
    // its probes with anything but 401.
    co_return hook_refusal_response(*connector.provider, refusal);
}

Task<Response> ignore_hook(const Call& call, const connectors::Connector& connector,
                           const connectors::HookDelivery& delivery, bool enters_history) {
    call.metrics().count_event(connector.name, outcome_code(EventOutcome::ignored), call.now_ms());
    if (enters_history)
        co_await record_request(call, connector, delivery.ignored_kind, EventOutcome::ignored);
    co_return hook_response(delivery, {});
}

Refusal hook_size_refusal(const connectors::Provider& provider, const config::Limits& limits) {
    std::string message =
        "The body is larger than limits.hookBytes, " + std::to_string(limits.hook_bytes) + " bytes";
    if (provider.posts_mail && limits.mail_bytes > limits.hook_bytes) {
        message += ", without its attachments, or than limits.mailBytes, " +
                   std::to_string(limits.mail_bytes) + " bytes, with them";
    }
    return Refusal(problems::body_size, {{"message", message + "."}});
}

std::optional<std::pair<EventOutcome, Refusal>> read_hook(const Call& call,
                                                          const connectors::Connector& connector,
                                                          const connectors::HookRequest& request,
                                                          connectors::HookDelivery& delivery) {
    const connectors::Provider& provider = *connector.provider;
    if (call.request.body_too_large)
        return std::pair(EventOutcome::too_large, hook_size_refusal(provider, call.settings().limits));
    if (call.request.is_compressed()) return std::pair(EventOutcome::unreadable, Refusal(problems::encoding));
    if (const auto fault = provider.authenticate(request, connector.hook, call.now_ms())) {
        return std::pair(*fault,
                         Refusal(*fault == EventOutcome::stale ? problems::stale : problems::signature));
    }
    try {
        delivery = connectors::read_delivery(provider, request, connector.rules);
        return std::nullopt;
    } catch (const Error& error) {
        return std::pair(EventOutcome::unreadable, Refusal(problems::shape, {{"message", error.what()}}));
    }
}

Task<Response> post_provider_hook(const Call& call, const connectors::Connector& connector) {
    const connectors::Provider& provider = *connector.provider;
    if (provider.secret_is_guessable && !call.tenant.failures.has_token(call.client, call.now_ms()))
        throw Refusal(problems::rate);
    const connectors::HookRequest request{call.request.body, call.request.query,
                                          [&](std::string_view name) { return call.request.header(name); }};
    if (const auto probe = provider.read_probe ? provider.read_probe(request) : std::nullopt) {
        const bool enters_history = call.service.may_record_probe(call.tenant, connector.name);
        co_return co_await ignore_hook(call, connector, *probe, enters_history);
    }
    connectors::HookDelivery delivery;
    if (auto fault = read_hook(call, connector, request, delivery)) {
        Task<Response> refusing = refuse_hook(call, connector, fault->first, std::move(fault->second));
        co_return co_await std::move(refusing);
    }
    if (!delivery.warning.empty())
        call.runtime.log.warning("hook.warning",
                                 {{"connector", connector.name}, {"message", delivery.warning}});
    if (!delivery.event) co_return co_await ignore_hook(call, connector, delivery, true);

    const Arrival arrival(connector, std::move(*delivery.event));
    const TakeEvent rule{arrival};
    const Ruling result = co_await call.write(rule);
    if (result.outcome == EventOutcome::backlog_full) throw Refusal(problems::backlog_full);
    co_return hook_response(delivery, {result.outcome, result.reply});
}

Task<Response> post_hook(const Call& call) {
    const auto connector = call.connectors().find(call.argument);
    if (connector != call.connectors().end() && connector->second.provider != nullptr)
        return post_provider_hook(call, connector->second);
    const auto demo = call.settings().webhooks.find(call.argument);
    if (demo == call.settings().webhooks.end()) throw Refusal(problems::unknown_hook);
    return post_demo_webhook(call, demo->first, demo->second);
}

}  // namespace

std::optional<net::BodyFilter> hook_body_filter(const HostedTenant& tenant, std::string_view name) {
    const auto connector = tenant.connectors().find(name);
    if (connector == tenant.connectors().end()) return std::nullopt;
    const connectors::Provider* provider = connector->second.provider;
    if (!provider || !provider->posts_mail) return std::nullopt;
    const config::Limits& limits = tenant.settings().limits;
    return net::BodyFilter{static_cast<std::size_t>(limits.mail_bytes),
                           connectors::MailFormFilter(static_cast<std::size_t>(limits.hook_bytes))};
}

Routes hook_routes() {
    return {{"POST", "/v1/hooks/{name}", Caller::signer, post_hook, Route::First::nothing,
             &config::Limits::hook_bytes}};
}

}  // namespace reality::bridge
