#include "reality/tests/simulation/host.hpp"

#include <utility>

#include "reality/bridge/api/service.hpp"
#include "reality/bridge/backup/restore.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/tests/simulation/disks.hpp"

namespace reality::simulation {

using namespace bridge;
using namespace config;
using namespace net;

namespace {

constexpr std::string_view tenant_name = "default";

void ignore_progress(std::string_view, std::int64_t, std::int64_t) {}

class WorldTimer final : public Timer {
public:
    WorldTimer(World& world, std::function<void()> action) : world_(world), action_(std::move(action)) {}

    void start(std::int64_t delay_ms) override {
        armed_ = std::make_shared<std::function<void()>>(action_);
        world_.after(delay_ms, [armed = std::weak_ptr(armed_)] {
            if (const auto action = armed.lock()) (*action)();
        });
    }

private:
    World& world_;
    std::function<void()> action_;
    std::shared_ptr<std::function<void()>> armed_;
};

}  // namespace

/// One life of the bridge's process.
struct Host::Daemon final : Loop {
    Daemon(World& its_world, BridgeClock& its_clock, std::unique_ptr<FaultyDatabase> opened,
           const Directory& directory)
        : world(its_world),
          clock(its_clock),
          database(*opened),
          store(std::move(opened), *this, Store::Driven::by_hand),
          service(runtime, {read_tenant(directory)}, {}) {
        if (world.flaw == Flaw::trusts_failed_commits) runtime.on_failed_write = nullptr;
    }

    // No coroutine may be abandoned, so a crash lets each fail against a dead disk, unheard.
    ~Daemon() override {
        crashed = true;
        database.lose_power();
        service.close();
        while (!store.is_idle() || !posted.empty()) {
            store.run_queued();
            run_posted();
        }
    }

    std::int64_t now_ms() const override { return clock.read_ms(); }
    std::unique_ptr<Timer> make_timer(std::function<void()> action) override {
        return std::make_unique<WorldTimer>(world, std::move(action));
    }
    void post(std::function<void()> action) override {
        if (posted.empty()) resuming.start(world.between(0, 3));
        posted.push_back(std::move(action));
    }

    void run_posted() {
        for (const auto& action : std::exchange(posted, {})) action();
    }

    std::string draw_bytes(std::size_t count) const {
        std::string bytes(count, 0);
        for (char& byte : bytes) byte = static_cast<char>(world.between(0, 255));
        return bytes;
    }

    void note_log(std::string_view lines) const {
        for (const std::string_view line : split(lines, '\n')) {
            if (line.find("retention.finished") != std::string_view::npos) world.note("signals are pruned");
            if (line.find("player.renumbered") == std::string_view::npos) continue;
            const Json entry = parse_json(line);
            if (entry["moved"].integer() == 0) continue;
            world.note("signals move behind a game's cursor", line);
            if (entry["cursor"].integer() > skip_default) world.note("game was past the default skip");
        }
    }

    Detached handle(std::shared_ptr<const Request> request,
                    std::function<void(std::optional<Response>)> answer) {
        std::optional<Response> response = co_await service.handle(*request);
        if (crashed) response.reset();
        answer(std::move(response));
    }

    World& world;
    BridgeClock& clock;
    FaultyDatabase& database;
    bool crashed = false;
    bool has_turn_coming = false;
    std::vector<std::function<void()>> posted;
    WorldTimer resuming{world, [this] { run_posted(); }};
    Log log{*this, [this](const std::string& lines) { note_log(lines); }, false};
    Store store;
    Supervisor supervisor{*this, log};
    Runtime runtime{.loop = *this,
                    .store = store,
                    .log = log,
                    .supervisor = supervisor,
                    .entropy = [this](std::size_t count) { return draw_bytes(count); }};
    Service service;
};

Host::Host(World& world, BridgeClock& clock, Referee& referee, const Installation& installation)
    : world_(world),
      clock_(clock),
      referee_(referee),
      directory_(installation.directory),
      store_path_(directory_.file("store.sqlite")),
      backup_path_(directory_.file("store.backup")),
      index_window_(world.between(2, 16)) {
    JsonObject limits;
    if (world.one_in(3)) {
        world.note("limits are tight");
        // Small pages and buffers make streams fall back on the store.
        limits = {{"retentionDays", 1}, {"streamPage", world.between(1, 8)}, {"streamBufferBytes", 1024}};
        referee.prunes_after(day_ms);
    } else {
        world.note("limits are the defaults");
    }
    if (world.flaw == Flaw::ends_links_after_a_month) limits.set("capabilityMs", 30 * day_ms);
    Json config = installation.config;
    config.as_object().set("limits", std::move(limits));
    directory_.write_document(config);
    put_back({.store = installation.store_bytes});
    start();
}

Host::~Host() = default;

void Host::put_back(const Image& image) const {
    FileSystem& files = native_file_system();
    files.write_synced(store_path_, image.store, FileAccess::owner_only);
    files.write_synced(store_path_ + "-wal", image.log, FileAccess::owner_only);
}

void Host::start() {
    if (is_up()) return;
    world_.note("bridge starts");
    auto database =
        std::make_unique<FaultyDatabase>(world_, sqlite::open_database(store_path_, index_window_));
    daemon_ = std::make_shared<Daemon>(world_, clock_, std::move(database), directory_);
}

void Host::crash() {
    if (!is_up()) return;
    world_.note("bridge crashes");
    daemon_.reset();
    start_in(world_.between(1, 3000));
}

// Replaces any earlier call.
void Host::start_in(std::int64_t delay_ms) {
    world_.after(delay_ms, [this, wanted = ++starts_] {
        if (wanted == starts_) start();
    });
}

void Host::serve(std::shared_ptr<const Request> request,
                 std::function<void(std::optional<Response>)> answer) {
    daemon_->handle(std::move(request), std::move(answer));
}

void Host::keep_store_turning() {
    if (!is_up() || daemon_->store.is_idle()) clock_.forget_readings();
    if (!is_up() || daemon_->store.is_idle() || std::exchange(daemon_->has_turn_coming, true)) return;
    // A slow disk lets operations queue, and so share a commit.
    const std::int64_t delay_ms = world_.between(1, world_.one_in(8) ? 300 : 5);
    world_.after(delay_ms, [this, life = std::weak_ptr(daemon_)] {
        if (life.expired()) return;
        daemon_->has_turn_coming = false;
        daemon_->store.run_queued();
        if (world_.one_in(4) && world_.strikes("crash between commit and answer", 1)) crash();
    });
}

std::int64_t Host::last_sequence(std::string_view player) const {
    return daemon_->database.find_player(tenant_name, player).value().last_sequence;
}

Host::Sequences Host::last_sequences() const {
    Database& database = daemon_->database;
    Sequences sequences;
    for (auto player = database.player_after(0); player; player = database.player_after(player->key))
        sequences[player->id] = player->last_sequence;
    return sequences;
}

bool Host::holds_back_from(std::string_view player) const {
    Database& database = daemon_->database;
    return database.schedule().count(tenant_name) > 0 ||
           database.find_player(tenant_name, player).value().broadcasts_through <
               database.last_broadcast(tenant_name);
}

bool Host::awaits_cursor_of(std::string_view player) const {
    return daemon_->database.find_player(tenant_name, player).value().awaits_cursor;
}

bool Host::has_actions() const {
    return daemon_->database.actions(tenant_name).last_key() > 0;
}

void Host::rotate_key() {
    const std::string kid = "k-" + std::to_string(++rotations_);
    world_.note("key is rotated", kid);
    const std::int64_t old_key_ends_ms = clock_.now_ms() + world_.between(0, 1) * day_ms;
    directory_.write_document(directory_.edited_document([&](Settings& settings) {
        const EventKey old = std::exchange(settings.event_key, {.kid = kid, .seed = sha256(kid)});
        settings.previous_keys.push_back({.kid = old.kid,
                                          .public_key = SigningKey(old.seed).public_key(),
                                          .not_after_ms = old_key_ends_ms});
    }));
    if (is_up()) daemon_->service.tenants().reload(*daemon_->service.tenants().begin());
}

void Host::back_up() {
    if (!is_up()) return;
    world_.note("store is backed up");
    backup_ = Backup{.taken = referee_.next_turn(), .last_sequences = last_sequences()};
    FileSystem& files = native_file_system();
    // A backup file costs as much as several runs, so most use a snapshot.
    if (world_.one_in(3)) {
        files.remove(backup_path_);
        write_backup(store_path_, backup_path_, {}, clock_.now_ms(), ignore_progress);
    } else {
        backup_->snapshot = Image{files.read(store_path_, SIZE_MAX).value(),
                                  files.read(store_path_ + "-wal", SIZE_MAX).value_or("")};
    }
}

// A restore takes longer than any request is on its way.
void Host::stop_for_restore() {
    daemon_.reset();
    start_in(world_.between(1, 1000) + packet_delay_ms_max);
}

void Host::restore() {
    if (!is_up() || !backup_ || has_guessed_) return;
    const Backup& backup = *backup_;
    if (!backup.snapshot && !world_.one_in(6)) return restore_over_store(backup);
    std::int64_t skip = 0;
    const auto reached = last_sequences();
    for (const auto& [player, sequence] : backup.last_sequences)
        skip = std::max(skip, reached.at(player) - sequence);
    restore_lost_store(backup, skip + world_.between(0, 2));
    referee_.restored(backup.taken, Hindsight::numbering);
}

void Host::restore_by_guess(std::optional<std::int64_t> skip) {
    if (!backup_) return;
    has_guessed_ = true;
    restore_lost_store(*backup_, skip);
    referee_.restored(backup_->taken, Hindsight::none);
}

void Host::restore_over_store(const Backup& backup) {
    stop_for_restore();
    const bool merges = world_.one_in(2);
    world_.note(merges ? "backup file is merged into the store" : "backup file replaces the store");
    const std::string safety_path = directory_.file("safety.backup");
    native_file_system().remove(safety_path);
    restore_backup({.backup_path = backup_path_,
                    .store_path = store_path_,
                    .store_name = "the store",
                    .safety_path = merges ? std::nullopt : std::optional(safety_path),
                    .force = true,
                    .now_ms = clock_.now_ms()},
                   ignore_progress);
    referee_.restored(backup.taken, Hindsight::store);
}

void Host::restore_lost_store(const Backup& backup, std::optional<std::int64_t> skip) {
    stop_for_restore();
    const std::int64_t skipped = skip.value_or(skip_default);
    if (backup.snapshot) {
        world_.note("snapshot is restored", "skip " + std::to_string(skipped));
        put_back(*backup.snapshot);
        skip_all_players(*sqlite::open_database(store_path_), skipped);
        return;
    }
    world_.note("backup file replaces a lost store", "skip " + std::to_string(skipped));
    for (const char* suffix : {"", "-wal", "-shm"}) native_file_system().remove(store_path_ + suffix);
    restore_backup({.backup_path = backup_path_,
                    .store_path = store_path_,
                    .store_name = "the store",
                    .skip = skip,
                    .now_ms = clock_.now_ms()},
                   ignore_progress);
}

void Host::sleep_for_days() {
    world_.note("days pass");
    world_.jump(2 * day_ms);
}

void Host::step_clock() {
    const bool is_far = world_.one_in(2);
    const bool goes_forward = world_.one_in(2);
    const std::int64_t step_ms = is_far ? 40 * day_ms : world_.between(1000, 5000);
    world_.note(std::string("clock steps ") + (is_far ? "40 days " : "seconds ") +
                (goes_forward ? "forward" : "back"));
    step_clock_by(goes_forward ? step_ms : -step_ms);
}

void Host::advance_clock_to(std::int64_t time_ms) {
    step_clock_by(std::max<std::int64_t>(0, time_ms - clock_.now_ms()));
}

void Host::step_clock_by(std::int64_t step_ms) {
    referee_.watch_clock();
    clock_.step(step_ms);
    referee_.watch_clock();
}

}  // namespace reality::simulation
