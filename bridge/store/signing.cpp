#include "reality/bridge/store/signing.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace reality::bridge {
namespace {

// While operations still run, fewer would not repay waking a thread.
constexpr std::size_t signatures_per_wake = 16;
constexpr std::size_t signatures_per_turn = 8;

}  // namespace

void PendingSignature::make_early() {
    State expected = State::open;
    if (!state_.compare_exchange_strong(expected, State::begun)) return;
    made_ = make_();
    state_ = State::made;
}

std::string PendingSignature::take() {
    return state_.exchange(State::begun) == State::made ? std::move(made_) : make_();
}

std::int64_t signing_cores() {
    return std::max(std::thread::hardware_concurrency(), 1U);
}

struct SigningPool::Queue {
    struct Job {
        std::size_t count;
        std::function<void(std::size_t)> sign;
        std::function<void()> done;
        std::size_t begun = 0;
        std::size_t finished = 0;
    };

    void work() {
        std::unique_lock lock(mutex);
        while (!stopping) {
            if (sign_offered(lock) || sign_for_job(lock)) continue;
            ++idle;
            changed.wait(lock);
            --idle;
        }
    }

    bool sign_offered(std::unique_lock<std::mutex>& lock) {
        if (offered.empty()) return false;
        const auto pending = std::move(offered.front());
        offered.pop_front();
        lock.unlock();
        pending->make_early();
        lock.lock();
        return true;
    }

    bool sign_for_job(std::unique_lock<std::mutex>& lock) {
        const auto left = [](const Job& job) {
            return job.begun == job.count ? SIZE_MAX : job.count - job.begun;
        };
        const auto job = std::ranges::min_element(jobs, {}, left);
        if (job == jobs.end() || job->begun == job->count) return false;
        const std::size_t first = job->begun;
        const std::size_t end = job->begun = std::min(job->count, first + signatures_per_turn);
        lock.unlock();
        for (std::size_t number = first; number < end; ++number) job->sign(number);
        lock.lock();
        job->finished += end - first;
        if (job->finished < job->count) return true;
        job->done();
        jobs.erase(job);
        return true;
    }

    /// Gets enough threads going for that many signatures.
    void rouse(std::unique_lock<std::mutex> lock, std::size_t signatures, std::size_t threads_max) {
        const std::size_t wanted =
            std::min((signatures + signatures_per_turn - 1) / signatures_per_turn, threads_max);
        const std::size_t busy = threads.size() - idle;
        const std::size_t woken = std::min(wanted - std::min(wanted, busy), idle);
        while (!stopping && threads.size() < wanted) threads.emplace_back([this] { work(); });
        lock.unlock();
        for (std::size_t count = 0; count < woken; ++count) changed.notify_one();
    }

    const std::size_t cores = signing_cores();
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::shared_ptr<PendingSignature>> offered;
    std::list<Job> jobs;
    std::size_t idle = 0;
    bool stopping = false;
    std::vector<std::jthread> threads;
};

SigningPool::SigningPool() : queue_(std::make_unique<Queue>()) {}

SigningPool::~SigningPool() {
    stop();
}

void SigningPool::offer(std::shared_ptr<PendingSignature> pending) {
    std::unique_lock lock(queue_->mutex);
    queue_->offered.push_back(std::move(pending));
    const std::size_t count = queue_->offered.size();
    if (count % signatures_per_wake == 0) queue_->rouse(std::move(lock), count, queue_->cores - 1);
}

// One core is left to the loop, and the store's thread helps once its commit is done.
void SigningPool::wake() {
    std::unique_lock lock(queue_->mutex);
    const std::size_t count = queue_->offered.size();
    queue_->rouse(std::move(lock), count, std::max<std::size_t>(queue_->cores - 1, 1));
}

void SigningPool::finish() {
    std::unique_lock lock(queue_->mutex);
    while (queue_->sign_offered(lock)) continue;
}

void SigningPool::run(std::size_t count, std::function<void(std::size_t)> sign, std::function<void()> done) {
    std::unique_lock lock(queue_->mutex);
    queue_->jobs.push_back({count, std::move(sign), std::move(done)});
    std::size_t left = 0;
    for (const Queue::Job& job : queue_->jobs) left += job.count - job.begun;
    queue_->rouse(std::move(lock), left, queue_->cores);
}

void SigningPool::stop() {
    {
        const std::lock_guard lock(queue_->mutex);
        queue_->stopping = true;
    }
    queue_->changed.notify_all();
    queue_->threads.clear();
}

}  // namespace reality::bridge
