#include "reality/transport/client/reporter.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::client {
namespace {

constexpr std::size_t report_request_bytes = 64 << 10;
constexpr std::int64_t flood_pause_ms = 5000;

bool is_report_result(const Json& result) {
    const Json& status = result["status"];
    return status == 200 || status == 202 || status == 422 || status == 429;
}

}  // namespace

void Reporter::update(Tick& tick, ReportBook& book, std::int64_t saved_serial) {
    if (call_) {
        const auto answer = call_->update(tick);
        if (!answer) return;
        call_.reset();
        take_answer(tick, book, *answer);
    } else if (book.reports().empty()) {
        backoff_.reset();  // What failed may have gone with a game that was replaced.
    } else if (backoff_.ready(tick)) {
        send(tick, book, saved_serial);
    }
}

void Reporter::send(Tick& tick, const ReportBook& book, std::int64_t saved_serial) {
    std::erase_if(deferred_, [&](const auto& name_and_end) { return tick.reached(name_and_end.second); });
    sent_.clear();
    JsonArray reports;
    std::size_t bytes = 0;
    for (const PendingReport& report : book.reports()) {
        if (report.serial > saved_serial || sent_.size() == wire::reports_per_request_max ||
            bytes > report_request_bytes)
            break;
        if (deferred_.contains(report.name)) continue;
        sent_.push_back(report);
        bytes += compact_json(reports.emplace_back(report_json(report))).size();
    }
    if (sent_.empty()) return;
    call_ = channel_.call(channel_.authorised(channel_.post("v1/reports", JsonObject{{"reports", reports}})),
                          tick);
    tick.again();
}

void Reporter::take_answer(Tick& tick, ReportBook& book, const Answer& answer) {
    if (channel_.note_revocation(tick, answer)) return;
    const Json body = answer.json();
    const Json& results = body["results"];
    if (!answer.succeeded() || !results.is_array() || results.as_array().size() != sent_.size() ||
        !std::ranges::all_of(results.as_array(), is_report_result))
        return backoff_.fail(channel_, tick, "reporting", answer);
    backoff_.reset();
    channel_.note_acceptance();

    auto report = sent_.begin();
    for (const Json& result : results.as_array()) {
        const std::string said = in_quotes(report->name) + ": " + in_quotes(result["message"].text());
        if (result["status"] != 429) {
            book.forget_report(report->key);
            if (result["status"] == 422) channel_.warn("the bridge refuses the report " + said);
        } else if (deferred_.emplace(report->name, tick.now_ms() + flood_pause_ms).second) {
            channel_.warn("the bridge puts off the report " + said);
        }
        ++report;
    }
}

}  // namespace reality::client
