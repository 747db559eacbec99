#include "reality/bridge/supervision/supervisor.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include <sys/stat.h>

#include "reality/bridge/supervision/report.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/platform/confinement/landlock.hpp"
#include "reality/platform/confinement/shield.hpp"
#include "reality/platform/process/child.hpp"

namespace reality::bridge {
namespace {

// The loop polls each source on a timer. That needs no thread, and since a poll reads the pipe once, a
// source that floods its output slows only itself.
constexpr std::int64_t poll_ms = 100;
constexpr std::int64_t stopping_poll_ms = 5;
constexpr std::int64_t token_retry_ms = 10'000;

}  // namespace

class Supervised {
public:
    Supervised(net::Loop& loop, Log& log, const SupervisionTimes& times, SourceProgram program)
        : loop_(loop),
          times_(times),
          program_(std::move(program)),
          token_folder_(std::filesystem::absolute(program_.directory) / source_tokens_name / program_.name),
          token_file_(token_folder_ / "token"),
          report_(log, program_),
          pause_ms_(times.first_pause_ms),
          timer_(loop.make_timer([this] { child_ ? poll() : launch(); })) {
        launch();
    }
    Supervised(const Supervised&) = delete;
    Supervised& operator=(const Supervised&) = delete;

    ~Supervised() {
        std::error_code ignored;
        remove_all(token_folder_, ignored);
        remove(token_folder_.parent_path(), ignored);  // Succeeds only for the last source.
    }

    const SourceProgram& program() const { return program_; }
    const SourceHealth& health() const { return report_.health(); }
    bool is_running() const { return child_.has_value(); }

    bool has_stopped() const { return kill_at_ms_ && !child_; }

    void replace_program(SourceProgram program) {
        if (!kill_at_ms_ && program.command == program_.command && program.entry == program_.entry &&
            program.host == program_.host && program.environment == program_.environment &&
            (!shield_ || shield_->hide(program.hidden))) {
            program_ = std::move(program);
            renew_at_ms_ = 0;  // The audience may have changed.
            return;
        }
        stop();
        successor_ = std::move(program);
        if (!child_) launch_successor();
    }

    void stop() {
        successor_.reset();
        if (kill_at_ms_) return;
        kill_at_ms_ = steady_clock_ms() + connectors::source_stop_ms;
        if (child_) {
            child_->signal(SIGTERM);
            timer_->start(stopping_poll_ms);
        } else {
            report_.stopped("was not running");
        }
    }

private:
    void launch_successor() {
        program_ = std::move(*successor_);
        successor_.reset();
        kill_at_ms_.reset();
        pause_ms_ = times_.first_pause_ms;
        launch();
    }

    void launch() {
        if (kill_at_ms_) return;
        launched_at_ms_ = steady_clock_ms();
        try {
            renew_token();
            start_child();
        } catch (const std::exception& error) {
            restart_later(error.what());
            return;
        }
        report_.started(child_->pid(), loop_.now_ms());
        timer_->start(poll_ms);
    }

    void start_child() {
        const connectors::SourceVariables variables{program_.bridge_url, program_.host, program_.name,
                                                    token_file_, program_.entry};
        const process::Launch launch{
            .command = program_.command,
            .directory = program_.directory,
            .environment = connectors::source_environment(variables, program_.environment)};
        if (program_.hidden.empty() || process::why_unconfinable())
            child_.emplace(launch);
        else
            shield_.emplace(program_.hidden, token_folder_, [&] { child_.emplace(launch); });
    }

    void poll() {
        const std::int64_t now_ms = loop_.now_ms();
        report_.tick(now_ms);
        // Asked before reading, so that its last lines are not missed.
        const std::optional<int> ending = child_->ending();
        for (const connectors::Line& line : lines_.feed(child_->read())) report_.printed(line, now_ms);
        if (ending) {
            for (const connectors::Line& line : lines_.finish()) report_.printed(line, now_ms);
            child_.reset();
            shield_.reset();
            kill_at_ms_ ? report_.stopped(process::describe_ending(*ending))
                        : restart_later(process::describe_ending(*ending));
            if (successor_) launch_successor();
            return;
        }
        if (kill_at_ms_ && steady_clock_ms() >= *kill_at_ms_) child_->signal(SIGKILL);
        keep_token_fresh(now_ms);
        timer_->start(kill_at_ms_ ? stopping_poll_ms : poll_ms);
    }

    void restart_later(const std::string& ending) {
        if (steady_clock_ms() - launched_at_ms_ >= times_.last_pause_ms) pause_ms_ = times_.first_pause_ms;
        report_.will_restart(ending, pause_ms_, loop_.now_ms());
        timer_->start(pause_ms_);
        pause_ms_ = std::min(pause_ms_ * 2, times_.last_pause_ms);
    }

    // By the wall clock, on which tokens expire: it jumps when a machine wakes, and timers do not.
    void keep_token_fresh(std::int64_t now_ms) {
        if (now_ms < renew_at_ms_) return;
        try {
            renew_token();
        } catch (const std::exception& error) {
            renew_at_ms_ = now_ms + token_retry_ms;
            report_.failed("source.token-failed", error.what(), now_ms);
        }
    }

    void renew_token() {
        const std::int64_t now_ms = loop_.now_ms();
        // Writing reports a failure.
        for (const auto& folder : {token_folder_.parent_path(), token_folder_}) ::mkdir(folder.c_str(), 0700);
        connectors::write_token_file(token_file_, program_.mint_token(now_ms + times_.token_life_ms));
        renew_at_ms_ = now_ms + times_.token_life_ms / 4;
    }

    net::Loop& loop_;
    SupervisionTimes times_;
    SourceProgram program_;
    /// What to run once the present child has ended.
    std::optional<SourceProgram> successor_;
    /// Its own, since the token is replaced and Landlock would allow only the first.
    std::filesystem::path token_folder_;
    std::string token_file_;
    SourceReport report_;
    connectors::LineSplitter lines_{SourceReport::line_bytes_max};
    std::optional<process::Child> child_;
    std::optional<process::Shield> shield_;
    std::int64_t pause_ms_;
    std::int64_t launched_at_ms_ = 0;
    std::int64_t renew_at_ms_ = 0;
    /// Set once it has been asked to stop.
    std::optional<std::int64_t> kill_at_ms_;
    std::unique_ptr<net::Timer> timer_;
};

Supervisor::Supervisor(net::Loop& loop, Log& log, SupervisionTimes times)
    : loop_(loop), log_(log), times_(times) {}

Supervisor::~Supervisor() = default;

void Supervisor::start(SourceProgram program) {
    sources_.emplace_back(loop_, log_, times_, std::move(program));
}

void Supervisor::run_only(std::string_view tenant_id, std::vector<SourceProgram> programs) {
    if (stopping_) return;
    sources_.remove_if([](const Supervised& source) { return source.has_stopped(); });
    for (Supervised& source : sources_) {
        if (source.program().tenant_id != tenant_id) continue;
        const auto wanted = std::ranges::find(programs, source.program().name, &SourceProgram::name);
        if (wanted == programs.end()) {
            source.stop();
        } else {
            source.replace_program(std::move(*wanted));
            programs.erase(wanted);
        }
    }
    for (SourceProgram& program : programs) start(std::move(program));
}

std::optional<SourceHealth> Supervisor::health(std::string_view tenant_id, std::string_view name) const {
    for (const Supervised& source : sources_) {
        if (source.program().tenant_id == tenant_id && source.program().name == name) return source.health();
    }
    return std::nullopt;
}

JsonObject Supervisor::describe(std::string_view tenant_id) const {
    JsonObject described;
    for (const Supervised& source : sources_) {
        if (source.program().tenant_id != tenant_id) continue;
        const SourceHealth& health = source.health();
        JsonObject json{{"state", health.state},
                        {"restarts", health.restarts},
                        {"rejectedInputs", health.rejected_inputs}};
        if (!health.last_error.empty()) {
            json.set("lastError", health.last_error);
            json.set("lastErrorAt", health.last_error_at_ms);
        }
        described.set(source.program().name, std::move(json));
    }
    return described;
}

void Supervisor::stop() {
    stopping_ = true;
    for (Supervised& source : sources_) source.stop();
}

bool Supervisor::is_stopped() const {
    return std::ranges::none_of(sources_, &Supervised::is_running);
}

}  // namespace reality::bridge
