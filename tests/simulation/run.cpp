#include "reality/tests/simulation/run.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "reality/bridge/backup/restore.hpp"
#include "reality/tests/simulation/admin.hpp"
#include "reality/tests/simulation/device.hpp"
#include "reality/tests/simulation/senders.hpp"
#include "reality/tests/simulation/worker.hpp"

namespace reality::simulation {
namespace {

constexpr std::int64_t spell_steps = 18;
constexpr std::int64_t recovery_ms_max = 600'000;

class Run {
public:
    Run(World& world, BridgeClock& clock, Referee& referee, const Installation& installation,
        std::uint64_t seed)
        : world_(world),
          clock_(clock),
          referee_(referee),
          installation_(installation),
          guesses_numbering_(installation.ways == Ways::in && seed % 5 == 0),
          skips_default_(seed % 25 == 0),
          host_(world, clock, referee, installation),
          network_(world, host_),
          senders_(world, referee, clock, network_, installation),
          admin_(world, referee, host_) {
        for (const Seat& seat : installation.seats) {
            const bool is_second = std::ranges::count(players_, seat.player) > 0;
            if (is_second && guesses_numbering_) continue;
            if (!is_second) referee.paired(players_.emplace_back(seat.player), 0);
            add_device(seat);
        }
        if (installation.ways == Ways::both) worker_.emplace(world, referee, network_, installation);
    }

    void play() {
        // Otherwise few spells would be long enough for both a backup and its restore.
        if (guesses_numbering_ || world_.one_in(2)) host_.back_up();
        for (std::int64_t step = 0; step < spell_steps; ++step) {
            pass(world_.between(0, world_.one_in(2) ? 40 : 2000));
            if (guesses_numbering_ && step == spell_steps / 2) lose_store_behind_games();
            act();
        }
        recover();
        if (const auto late = straggler())
            return referee_.object("the games did not catch up after healing: " + *late);
        std::vector<SaveContent> saves;
        for (const Device& device : devices_) saves.push_back(device.durable_save());
        referee_.judge(saves);
        if (worker_) worker_->judge(saves, host_.last_sequences());
    }

private:
    void pass(std::int64_t duration_ms) {
        bool is_over = false;
        world_.after(duration_ms, [&] { is_over = true; });
        while (!is_over) {
            host_.keep_store_turning();
            world_.step();
        }
    }

    template <typename Item>
    Item& any_of(std::list<Item>& items) {
        return *std::next(items.begin(), world_.between(0, std::ssize(items) - 1));
    }

    void add_device(const Seat& seat) {
        devices_.emplace_back(world_, clock_, referee_, network_, installation_.game, seat);
    }

    void act() {
        // The first player gets most, so that retention finds repeats to prune.
        if (world_.between(1, 5) <= 2)
            return senders_.send_event(world_.one_in(2) ? players_.front() : any_of(players_));
        constexpr std::array<std::int64_t, 6> sparing_actions{0, 1, 10, 11, 12, 16};
        switch (worker_ ? sparing_actions.at(world_.between(0, 5)) : world_.between(0, 16)) {
            case 0: return host_.crash();
            case 1: return host_.rotate_key();
            case 2: return host_.back_up();
            case 3:
            case 4: return host_.restore();
            case 5: return host_.sleep_for_days();
            case 6:
            case 7: return host_.step_clock();
            case 8: return admin_.reset(any_of(players_));
            case 9: return pair();
            case 10:
            case 11: return any_of(devices_).crash();
            case 12:
            case 13: return go_back();
            default: return senders_.repeat();
        }
    }

    void pair() {
        if (guesses_numbering_) return;
        admin_.pair([this](const Seat& seat) {
            // Restoring an older backup would end the new link.
            host_.discard_backup();
            players_.push_back(seat.player);
            add_device(seat);
        });
    }

    void go_back() {
        if (!guesses_numbering_) any_of(devices_).go_back();
    }

    // A game gets further than the restore skips, and stays away while new signals take those sequences.
    void lose_store_behind_games() {
        const std::string& player = players_.front();
        for (int half = 0; half < 2; ++half)
            senders_.send_batch(player, skips_default_ ? bridge::skip_default / 2 + 2 : 2);
        pass(8000);
        devices_.front().leave_for(world_.between(8000, 16'000));
        host_.restore_by_guess(skips_default_ ? std::nullopt : std::optional(world_.between(0, 2)));
        senders_.send_batch(player, world_.between(1, 8));
    }

    void recover() {
        world_.note("all heals");
        world_.heal();
        // Longer than any packet is held, so that no repeat is still to come.
        pass(packet_delay_ms_max + 1000);
        host_.advance_clock_to(referee_.latest_delay_start_ms());
        const std::int64_t deadline_ms = world_.now_ms() + recovery_ms_max;
        while (straggler() && world_.now_ms() < deadline_ms) pass(1000);
    }

    /// What has yet to settle.
    std::optional<std::string> straggler() const {
        if (!host_.is_up()) return "the bridge";
        if (!senders_.are_all_heard() || !admin_.is_idle()) return "a request";
        if (host_.has_actions()) return "an action";
        for (const Device& device : devices_) {
            const std::string& player = device.player();
            if (host_.holds_back_from(player)) return "a signal for " + player;
            if (!device.has_settled_at(host_.last_sequence(player))) return "a game of " + player;
            // Equal numbers may stand for other signals, while a dead connection keeps the game from asking.
            if (guesses_numbering_ && host_.awaits_cursor_of(player)) return "the cursor of " + player;
        }
        return std::nullopt;
    }

    World& world_;
    BridgeClock& clock_;
    Referee& referee_;
    const Installation& installation_;
    /// Its restore skips too little. The bridge then follows the first cursor that it hears of, so each
    /// player keeps to one device and one save. Nobody pairs, so that the backup stays good.
    const bool guesses_numbering_;
    /// Getting past the default skip costs as much as several runs. By the seed, so that few seeds have some.
    const bool skips_default_;
    Host host_;
    Network network_;
    Senders senders_;
    Admin admin_;
    std::list<std::string> players_;
    std::list<Device> devices_;
    std::optional<Worker> worker_;
};

}  // namespace

Result simulate(std::uint64_t seed, Flaw flaw, Ways ways) {
    static std::map<Ways, Installation> installations;
    const Installation& installation = installations.try_emplace(ways, ways).first->second;
    World world(seed, flaw);
    BridgeClock clock(world);
    Referee referee(world, clock);
    try {
        Run(world, clock, referee, installation, seed).play();
    } catch (const std::exception& error) {
        referee.object(std::string("unexpected error: ") + error.what());
    }
    return {referee.objection(), std::move(world.trace), std::move(world.tally)};
}

}  // namespace reality::simulation
