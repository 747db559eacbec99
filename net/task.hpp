#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

namespace reality::net {

template <typename T>
struct TaskResult {
    std::optional<T> value;

    void return_value(T result) { value = std::move(result); }
    T take() { return std::move(*value); }
};

template <>
struct TaskResult<void> {
    void return_void() {}
    void take() {}
};

/// A coroutine that starts when it is awaited. All of them run on the event loop's thread, and none is
/// abandoned half way, so what they await may refer to their locals.
template <typename T>
class [[nodiscard]] Task {
public:
    struct promise_type : TaskResult<T> {
        std::exception_ptr failure;
        std::coroutine_handle<> waiter;

        struct ResumeWaiter : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().waiter;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        ResumeWaiter final_suspend() noexcept { return {}; }
        void unhandled_exception() { failure = std::current_exception(); }
    };

    Task(Task&& other) noexcept : coroutine_(std::exchange(other.coroutine_, nullptr)) {}
    Task& operator=(Task&&) = delete;
    ~Task() {
        if (coroutine_) coroutine_.destroy();
    }

    bool await_ready() const { return coroutine_.done(); }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter) {
        coroutine_.promise().waiter = waiter;
        return coroutine_;
    }
    T await_resume() {
        if (coroutine_.promise().failure) std::rethrow_exception(coroutine_.promise().failure);
        return coroutine_.promise().take();
    }

private:
    explicit Task(std::coroutine_handle<promise_type> coroutine) : coroutine_(coroutine) {}

    std::coroutine_handle<promise_type> coroutine_;
};

/// Awaits a callback. `start` is given it, and must not call it before returning.
template <typename T>
class [[nodiscard]] Completion {
public:
    explicit Completion(std::function<void(std::function<void(T)>)> start) : start_(std::move(start)) {}

    bool await_ready() const { return value_.has_value(); }
    void await_suspend(std::coroutine_handle<> waiter) {
        start_([this, waiter](T value) {
            value_ = std::move(value);
            waiter.resume();
        });
    }
    T await_resume() { return std::move(*value_); }

private:
    std::function<void(std::function<void(T)>)> start_;
    std::optional<T> value_;
};

/// A coroutine that starts at once and that nobody awaits. It must catch its own errors.
struct Detached {
    // NOLINTBEGIN(readability-convert-member-functions-to-static): the language calls these on an object.
    struct promise_type {
        Detached get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
    // NOLINTEND(readability-convert-member-functions-to-static)
};

}  // namespace reality::net
