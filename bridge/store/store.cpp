#include "reality/bridge/store/store.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "reality/bridge/core/problem.hpp"

namespace reality {

// Its length is bounded by the connections, since each waits for one operation at a time.
struct Store::Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<Job*> reads;
    std::vector<Job*> writes;
    bool stopping = false;
    SigningCrew crew;
    std::thread worker;
};

Store::Store(std::unique_ptr<Database> database, Loop& loop)
    : database_(std::move(database)), loop_(loop), queue_(std::make_unique<Queue>()) {
    database_->crew_ = &queue_->crew;
    queue_->worker = std::thread([this] { work(); });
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
    if (queue_->worker.joinable()) queue_->worker.join();
}

void Store::listen(std::function<void()> wake) {
    database_->cluster()->listen([this, on_loop = std::move(wake)] { loop_.post(on_loop); });
}

void Store::submit(Job& job) {
    ++jobs_in_flight_;
    {
        const std::lock_guard lock(queue_->mutex);
        (job.writes ? queue_->writes : queue_->reads).push_back(&job);
    }
    queue_->changed.notify_one();
}

void Store::work() {
    while (true) {
        std::vector<Job*> reads;
        std::vector<Job*> writes;
        {
            std::unique_lock lock(queue_->mutex);
            queue_->changed.wait(
                lock, [&] { return queue_->stopping || !queue_->reads.empty() || !queue_->writes.empty(); });
            if (queue_->stopping) return;
            reads.swap(queue_->reads);
            writes.swap(queue_->writes);
        }
        run_reads(reads);
        resume_on_loop(std::move(reads));
        run_writes(writes);
        resume_on_loop(std::move(writes));
    }
}

Footprint Store::footprint_of(const std::vector<Job*>& jobs) const {
    Footprint footprint{.is_complete = is_shared()};
    if (!is_shared()) return footprint;
    for (const Job* job : jobs) {
        if (!job->forecast || !job->forecast(footprint)) footprint.is_complete = false;
    }
    return footprint;
}

void Store::run_reads(const std::vector<Job*>& jobs) {
    if (jobs.empty()) return;
    try {
        database_->begin_reads(footprint_of(jobs));
    } catch (const StorageError&) {
        for (Job* job : jobs) job->failure = std::current_exception();
    }
    for (Job* job : jobs) {
        try {
            if (!job->failure) job->run(*database_);
        } catch (...) {
            job->failure = std::current_exception();
        }
    }
    database_->end_reads();
    queue_->crew.dismiss();
}

void Store::run_writes(const std::vector<Job*>& jobs) {
    if (jobs.empty()) return;
    Job* running = nullptr;
    try {
        database_->begin_within(footprint_of(jobs));
        for (Job* job : jobs) {
            running = job;
            try {
                job->run(*database_);
            } catch (const Refusal&) {
                job->failure = std::current_exception();
            }
        }
        running = nullptr;
        database_->commit();
    } catch (const std::exception& error) {
        database_->rollback();
        for (auto& undo = database_->undo_; !undo.empty(); undo.pop_back()) undo.back()();
        for (Job* job : jobs) job->failure = std::make_exception_ptr(StorageError(error.what()));
        if (running) running->failure = std::current_exception();
    }
    database_->undo_.clear();
    queue_->crew.dismiss();
}

void Store::resume_on_loop(std::vector<Job*> jobs) {
    if (jobs.empty()) return;
    loop_.post([this, finished = std::move(jobs)] {
        for (const Job* job : finished) {
            --jobs_in_flight_;
            job->caller.resume();
        }
    });
}

}  // namespace reality
