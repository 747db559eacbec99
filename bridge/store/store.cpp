#include "reality/bridge/store/store.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "reality/net/problem.hpp"

namespace reality::bridge {
namespace {

using Clock = std::chrono::steady_clock;

// Longer than an ordinary commit takes.
constexpr auto first_connection_patience = std::chrono::milliseconds(10);
// Fewer would not repay a commit of their own.
constexpr std::size_t overflow_writes_min = 16;

}  // namespace

// Its length is bounded by the connections, since each waits for one operation at a time.
struct Store::Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<Job*> reads;
    std::vector<Job*> writes;
    bool stopping = false;
    /// Of the first connection.
    std::optional<Clock::time_point> busy_since;
    std::condition_variable overflowing;
    /// The second connection's thread will wake by itself, once the first has been busy for too long.
    bool is_overflow_timed = false;

    /// Held while operations run, and while their callers are told. A batch of reads holds it throughout, so
    /// that no commit which it missed is announced before it.
    std::mutex turn;
    SigningPool signing_pool;
    std::unique_ptr<Database> second_connection;
    std::vector<std::jthread> workers;

    /// Something waits for the first connection that could go through the second.
    bool could_overflow() const {
        return busy_since && (std::ranges::any_of(writes, &Job::has_footprint) ||
                              std::ranges::any_of(reads, &Job::has_footprint));
    }

    /// False when the store is stopping.
    bool wait_for_overflow() {
        std::unique_lock lock(mutex);
        while (!stopping) {
            is_overflow_timed = could_overflow();
            if (!is_overflow_timed) {
                overflowing.wait(lock);
                continue;
            }
            const Clock::time_point due = *busy_since + first_connection_patience;
            if (writes.size() >= overflow_writes_min || Clock::now() >= due) return true;
            overflowing.wait_until(lock, due);
        }
        return false;
    }

    std::vector<Job*> take_overflow(std::vector<Job*>& waiting) {
        const std::lock_guard lock(mutex);
        std::vector<Job*> taken;
        std::ranges::copy_if(waiting, std::back_inserter(taken), &Job::has_footprint);
        std::erase_if(waiting, std::mem_fn(&Job::has_footprint));
        return taken;
    }
};

Store::Store(std::unique_ptr<Database> database, net::Loop& loop, Driven driven)
    : database_(std::move(database)), loop_(loop), queue_(std::make_unique<Queue>()) {
    if (driven == Driven::by_hand) return;
    database_->signing_pool_ = &queue_->signing_pool;
    queue_->second_connection = database_->second_connection();
    queue_->workers.emplace_back([this] { work(); });
    if (!queue_->second_connection) return;
    queue_->second_connection->signing_pool_ = &queue_->signing_pool;
    queue_->workers.emplace_back([this] { work_on_overflow(*queue_->second_connection); });
}

Store::~Store() {
    stop();
}

void Store::stop() {
    if (is_shared()) database_->cluster()->listen(nullptr);
    {
        const std::lock_guard lock(queue_->mutex);
        queue_->stopping = true;
    }
    queue_->changed.notify_one();
    queue_->overflowing.notify_one();
    queue_->workers.clear();
    queue_->signing_pool.stop();
}

void Store::flush() {
    if (is_shared()) return;
    try {
        database_->begin();
        database_->flush();
        database_->commit();
    } catch (const StorageError&) {
        database_->rollback();  // The next start recovers, as after a crash.
    }
}

void Store::listen(std::function<void()> wake) {
    database_->cluster()->listen([this, on_loop = std::move(wake)] { loop_.post(on_loop); });
}

void Store::submit(Job& job) {
    ++jobs_in_flight_;
    std::unique_lock lock(queue_->mutex);
    (job.writes ? queue_->writes : queue_->reads).push_back(&job);
    const bool concerns_second = queue_->second_connection && queue_->busy_since && job.has_footprint &&
                                 (!queue_->is_overflow_timed || queue_->writes.size() >= overflow_writes_min);
    lock.unlock();
    (concerns_second ? queue_->overflowing : queue_->changed).notify_one();
}

void Store::submit(const Signing& signing, std::coroutine_handle<> caller) {
    ++jobs_in_flight_;
    const auto done = [this, caller] {
        loop_.post([this, caller] {
            --jobs_in_flight_;
            caller.resume();
        });
    };
    if (database_->signing_pool_) return queue_->signing_pool.run(signing.count, signing.sign, done);
    for (std::size_t number = 0; number < signing.count; ++number) signing.sign(number);
    done();
}

void Store::work() {
    while (true) {
        std::unique_lock lock(queue_->mutex);
        queue_->busy_since.reset();
        queue_->changed.wait(
            lock, [&] { return queue_->stopping || !queue_->reads.empty() || !queue_->writes.empty(); });
        if (queue_->stopping) return;
        queue_->busy_since = Clock::now();
        lock.unlock();
        run_queued();
    }
}

void Store::run_queued() {
    std::unique_lock lock(queue_->mutex);
    std::vector<Job*> reads = std::exchange(queue_->reads, {});
    std::vector<Job*> writes = std::exchange(queue_->writes, {});
    lock.unlock();
    run_reads(*database_, std::move(reads));
    run_writes(*database_, std::move(writes));
}

void Store::work_on_overflow(Database& database) {
    while (queue_->wait_for_overflow()) {
        // The database may have no room for another connection. The jobs then wait for the first.
        if (!database.try_to_connect()) {
            std::this_thread::sleep_for(first_connection_patience);
            continue;
        }
        run_reads(database, queue_->take_overflow(queue_->reads));
        run_writes(database, queue_->take_overflow(queue_->writes));
    }
}

Footprint Store::footprint_of(const std::vector<Job*>& jobs) const {
    Footprint footprint{.is_complete = is_shared()};
    if (!is_shared()) return footprint;
    for (const Job* job : jobs) {
        if (!job->add_footprint(footprint)) footprint.is_complete = false;
    }
    return footprint;
}

void Store::look_ahead(Database& database, const std::vector<Job*>& jobs) const {
    if (!is_shared()) return;
    Lookups lookups;
    for (const Job* job : jobs) job->look_ahead(database, lookups);
    database.expect(lookups);
}

void Store::run_reads(Database& database, std::vector<Job*> jobs) {
    if (jobs.empty()) return;
    const std::lock_guard turn(queue_->turn);
    try {
        database.begin_reads(footprint_of(jobs));
    } catch (const StorageError&) {
        for (Job* job : jobs) job->failure = std::current_exception();
    }
    for (Job* job : jobs) {
        try {
            if (!job->failure) job->run(database);
        } catch (...) {
            job->failure = std::current_exception();
        }
    }
    database.end_reads();
    resume_on_loop(std::move(jobs));
}

void Store::run_writes(Database& database, std::vector<Job*> jobs) {
    if (jobs.empty()) return;
    std::unique_lock turn(queue_->turn, std::defer_lock);
    Job* running = nullptr;
    try {
        database.begin_within(footprint_of(jobs));
        look_ahead(database, jobs);
        turn.lock();
        for (Job* job : jobs) {
            running = job;
            try {
                job->run(database);
            } catch (const net::Refusal&) {
                job->failure = std::current_exception();
            }
        }
        running = nullptr;
        turn.unlock();
        if (database.signing_pool_) queue_->signing_pool.wake();
        database.commit();
        queue_->signing_pool.finish();
        turn.lock();
    } catch (const std::exception& error) {
        database.rollback();
        if (!turn) turn.lock();
        for (auto& undo = database.undo_; !undo.empty(); undo.pop_back()) undo.back()();
        for (Job* job : jobs) job->failure = std::make_exception_ptr(StorageError(error.what()));
        if (running) running->failure = std::current_exception();
    }
    database.undo_.clear();
    resume_on_loop(std::move(jobs));
}

void Store::resume_on_loop(std::vector<Job*> jobs) {
    loop_.post([this, finished = std::move(jobs)] {
        for (const Job* job : finished) {
            --jobs_in_flight_;
            job->caller.resume();
        }
    });
}

}  // namespace reality::bridge
