#pragma once

#include "reality/config/cli/command_line.hpp"
#include "reality/connectors/kit/caller.hpp"
#include "reality/connectors/settings/catalogue.hpp"
#include "reality/transport/wire/manifest.hpp"

// All that a source written in C++ needs. See docs/writing-a-connector.md.
namespace reality {

inline constexpr std::size_t source_checkpoint_bytes_max = 65'536;

struct EventResult {
    EventOutcome outcome = EventOutcome::unreadable;
    /// A sentence that the sender may be shown.
    std::string message;
    /// Empty, or 0, when the outcome has none.
    std::string signal;
    std::string player_id;
    std::int64_t sequence = 0;
    /// The message is the operator's own text, or holds a link code.
    bool is_reply = false;
};

/// As the API spells it.
JsonObject event_result_json(const EventResult& result);

/// A running source's side of the bridge. Any thread may use it.
class Source {
public:
    explicit Source(SourceSettings settings);

    const SourceSettings& settings() const { return settings_; }
    /// An error about one of them names the file and the key.
    Field options() const { return Field(settings_.options, settings_.options_place); }
    /// Checks them, and gives `options()` their defaults from then on. Call it before starting any thread.
    Field load_options(const OptionSpecs& specs);
    /// From whichever of `<key>File`, `<key>Env` and `<key>` the section has.
    std::string secret(const Field& section, const std::string& key) const {
        return read_secret(section, key, settings_.folder, settings_.read_secret_file);
    }

    // These wait out an outage. They throw `Unanswered` when the limit or a stop ends the wait.

    /// Returns each event's result, in order, once all are committed. The checkpoint commits with the last.
    std::vector<EventResult> hand_over_all(std::span<const Event> events,
                                           const std::optional<Json>& checkpoint = std::nullopt,
                                           const Waiting& waiting = {});
    EventResult hand_over(const Event& event, const std::optional<Json>& checkpoint = std::nullopt,
                          const Waiting& waiting = {});
    /// The last one committed, or null.
    Json checkpoint(const Waiting& waiting = {});
    /// The id of the player to whom this sender is linked, if any.
    std::optional<std::string> linked_player(std::string_view sender, const Waiting& waiting = {});
    Manifest manifest(const Waiting& waiting = {});
    /// One request to the route for actions. `ActionWorkers` does this for you.
    JsonArray exchange_actions(const JsonObject& request, const Waiting& waiting = {});
    /// Any other of this connector's routes, whose answer has the member `list`. A null body makes it a GET.
    Json ask(std::string_view route_end, const Json& body, std::string_view list, std::int64_t held_ms = 0,
             const Waiting& waiting = {});

    // What is logged must hold no secret, address or words of a sender.

    void log(std::string_view event, const JsonObject& members = {}) const {
        status_.log("info", event, members);
    }
    /// Counts an input that gives no event, and has the reason put in the bridge's history.
    void reject(std::string_view reason);
    /// The source runs but cannot do its work, until `healthy`.
    void failing(std::string_view detail);
    void healthy() { status_.set_trouble(SourceStatus::Side::source, ""); }
    const SourceStatus& status() const { return status_; }

    /// After SIGTERM or SIGINT: take no new input, hand over what is held, and return.
    bool stopping() const { return stop_.is_made(); }
    /// So little time is left that work in hand must be given up.
    bool is_overdue() const { return stop_.is_overdue(); }
    /// Sleeps. False as soon as the source is stopping.
    bool pause(std::int64_t duration_ms) const { return stop_.pause(duration_ms); }
    /// For a source's own poll(): readable once it is stopping.
    int stop_descriptor() const { return stop_.descriptor(); }
    void stop() { stop_.make(); }

    // For whoever runs the source.

    /// Call it before starting any thread.
    void read_secret_files_with(SecretFileReader reader) { settings_.read_secret_file = std::move(reader); }
    /// Tells the bridge of the rejections since the last call, unless it has read them in the log. One try.
    void report_rejections();

private:
    void send(std::span<const std::string> events, const std::optional<Json>& checkpoint,
              const Waiting& waiting, std::vector<EventResult>& results);
    std::string route(std::string_view end) const;

    SourceSettings settings_;
    StopRequest stop_;
    SourceStatus status_;
    BridgeCaller caller_;
    std::mutex rejections_mutex_;
    std::vector<std::string> unreported_rejections_;
};

/// Returns when its work is done or the source is stopping. An `Error` ends the program with code 1.
using SourceBody = std::function<void(Source&)>;

/// From `--config`, or else from the daemon.
SourceSettings chosen_settings(const std::string& type, const Arguments& arguments);

/// Handles the signals, and runs `body`.
int run_source(Source& source, const SourceBody& body);

/// A source as a command line: give it to `run_program`, alone or as a subcommand.
Command source_command(const std::string& type, std::string summary, SourceBody body,
                       std::vector<std::string> examples = {});

}  // namespace reality
