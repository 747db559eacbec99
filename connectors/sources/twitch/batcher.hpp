#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

namespace reality::connectors::twitch {

/// Gives what has been added to a function that may block, in order and in batches, on a thread of its own.
/// Its destructor waits for the rest.
template <typename Item>
class Batcher {
public:
    Batcher(std::size_t batch_max, std::function<void(std::vector<Item>&)> take)
        : thread_([this, batch_max, take_batch = std::move(take)](const std::stop_token& stop) {
              for (std::vector<Item> batch; fill(batch, batch_max, stop); batch.clear()) take_batch(batch);
          }) {}

    void add(Item item) {
        const std::lock_guard lock(mutex_);
        items_.push_back(std::move(item));
        has_items_.notify_one();
    }

private:
    bool fill(std::vector<Item>& batch, std::size_t batch_max, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        has_items_.wait(lock, stop, [this] { return !items_.empty(); });
        for (; !items_.empty() && batch.size() < batch_max; items_.pop_front())
            batch.push_back(std::move(items_.front()));
        return !batch.empty();
    }

    std::mutex mutex_;
    std::condition_variable_any has_items_;
    std::deque<Item> items_;
    std::jthread thread_;
};

}  // namespace reality::connectors::twitch
