#include "reality/codec/json/write.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/tools/game/hosting.hpp"
#include "reality/transport/capi/saved_game.hpp"

namespace reality::game {
namespace {

class Listener {
public:
    Listener(const Arguments& arguments, const engine::Game& game, std::optional<std::int64_t> until)
        : link_path_(path_in(arguments, "--link")),
          save_path_(path_in(arguments, "--save")),
          until_(until),
          link_(required_link(link_path_)),
          session_file_(arguments),
          game_(game, save_path_,
                {.game_name = arguments.text("--game"), .host = session_file_.host(), .log = print_note}),
          client_(http_, game_, link_, options(arguments, game)) {
        // With --from-now the first save waits for its cursor, or a restart would apply the past after all.
        if (game_.changed() && !(game_.is_new() && arguments.has("--from-now"))) game_.save();
    }

    void run() {
        for (std::int64_t sleep_ms = 0; !was_interrupted() && !game_.failure() && !is_finished();) {
            sleep_ms = step(sleep_ms);
            if (client_.status() == ClientStatus::mismatch) throw Error(explain_mismatch());
        }
        stop_client(client_, http_);
        session_file_.keep(game_.engine());
        if (!game_.changed()) print_lines(held_.size());

        if (game_.failure()) throw Error(*game_.failure());
        if (client_.status() == ClientStatus::revoked) throw Error(forget_link());
    }

private:
    ClientOptions options(const Arguments& arguments, const engine::Game& game) {
        ClientOptions options = client_options(game);
        options.poll_only = arguments.has("--poll");
        options.from_now = arguments.has("--from-now") && game_.is_new();
        options.on_delivery = [this](const DeliveryReport& report) { held_.push_back(report); };
        options.on_reset = [this] {
            print_note(ClientLogLevel::info,
                       "The player was reset. " + save_path_ + " goes on; name another save for a new game");
        };
        return options;
    }

    bool is_finished() const {
        if (client_.status() == ClientStatus::revoked) return true;
        if (!until_) return false;
        if (*until_ == 0) return client_.status() == ClientStatus::open && client_.settled();
        return client_.cursors().durable >= *until_;
    }

    std::int64_t step(std::int64_t sleep_ms) {
        http_.wait(sleep_ms);
        const ClientStatus before = client_.status();
        sleep_ms = client_.update(Moment::now());
        note_rejection(client_, rejection_told_);
        if (client_.status() == ClientStatus::open && before != ClientStatus::open)
            print_note(ClientLogLevel::info,
                       "Listening to " + link_.bridge_url + " as player " + link_.player_id);

        // A line is printed once its signal is saved, so that no crash can make "applied" untrue, and
        // waits for the acknowledgement while one is on its way, so that its cursors tell the whole story.
        if (!game_.changed()) {
            saved_lines_ = held_.size();
            session_file_.keep(game_.engine());
        }
        const bool failing = client_.status() == ClientStatus::retrying;
        if (client_.settled() || failing) {
            print_lines(saved_lines_);
        } else {
            std::size_t count = 0;
            while (count < saved_lines_ && held_[count].sequence <= client_.cursors().durable) ++count;
            print_lines(count);
        }
        return sleep_ms;
    }

    void print_lines(std::size_t count) {
        const Cursors cursors = client_.cursors();
        for (const DeliveryReport& report : std::span(held_).first(count)) {
            JsonObject line{{"sequence", report.sequence}};
            if (!report.id.empty()) {
                line.set("id", report.id);
                line.set("signal", report.signal);
            }
            if (!report.values.empty()) line.set("values", report.values);
            line.set("outcome", outcome_name(report.outcome));
            if (!report.reason.empty()) line.set("reason", report.reason);
            if (report.is_declined) line.set("declined", true);
            line.set("received", cursors.received);
            line.set("delivered", cursors.delivered);
            line.set("durable", cursors.durable);
            print_line(compact_json(line));
        }
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count));
        saved_lines_ -= std::min(count, saved_lines_);
    }

    std::string explain_mismatch() {
        return "mismatch: " + save_path_ + " belongs to player " +
               in_quotes(game_.position()->player_id.value_or("")) + ", but " + link_path_ +
               " is the link of " + in_quotes(link_.player_id) +
               "; nothing was applied. Use that player's link, or another save";
    }

    std::string forget_link() const {
        // The player may have paired again while this process still held the old link.
        if (read_link_file(link_path_) == link_) remove_file(link_path_);
        return link_path_ + ": the link was revoked or has expired, and is removed. " +
               how_to_keep_player(link_.player_id);
    }

    std::string link_path_;
    std::string save_path_;
    std::optional<std::int64_t> until_;
    Link link_;
    SessionFile session_file_;
    SavedGame game_;
    SystemHttp http_;
    Client client_;
    std::vector<DeliveryReport> held_;
    std::size_t saved_lines_ = 0;
    bool rejection_told_ = false;
};

}  // namespace

int run_listen(const Arguments& arguments) {
    catch_interruptions();
    std::optional<std::int64_t> until;
    if (arguments.has("--until")) until = arguments.integer("--until", 0, safe_integer_max);
    const engine::Game game = in_world_to_play(Content(arguments).game, arguments);
    Listener(arguments, game, until).run();
    return exit_done;
}

}  // namespace reality::game
