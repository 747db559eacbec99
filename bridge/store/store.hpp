#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <type_traits>

#include "reality/bridge/store/tables.hpp"
#include "reality/net/loop.hpp"

namespace reality::bridge {

/// An operation that can say beforehand all that it looks up. It returns false when it may change more than
/// what that names. With `look_ahead` it says what else it will read, once its players are known. Only a
/// shared store asks.
template <typename Operation>
concept HasFootprint = requires(const Operation& operation, Footprint& footprint) {
    operation.add_footprint(footprint);
};

/// Runs whole operations on a database, on a thread of its own, and commits together all the writes
/// that queued while the last commit was syncing.
///
///     auto outcome = co_await store.write([&](Tables& tables) { return append(tables, proposal); });
///
/// Callers resume on the loop, in the order in which their operations ran. A write resumes only after
/// its commit is on disk, even when it changed nothing: what it saw may have been part of that commit.
/// A read sees committed data only. When a commit fails, every write in it throws `StorageError`.
///
/// A store across a network is mostly waited for. So when many writes queue behind a commit, or that takes
/// long, operations with a footprint go through a second connection, ordered by the database's locks as
/// another instance's would be. Operations still run one at a time, so "the store's thread" may be either.
class Store {
    struct Job {
        virtual ~Job() = default;
        virtual void run(Tables& tables) = 0;
        virtual bool add_footprint(Footprint& footprint) const = 0;

        virtual void look_ahead(Tables& tables, Lookups& lookups) const = 0;

        bool writes = false;
        bool has_footprint = false;
        std::exception_ptr failure;
        std::coroutine_handle<> caller;
    };

    template <typename Operation>
    class [[nodiscard]] Pending final : Job {
    public:
        Pending(Store& store, Operation operation, bool writing)
            : store_(store), operation_(std::move(operation)) {
            writes = writing;
            has_footprint = HasFootprint<Operation>;
        }

        bool await_ready() const { return false; }
        void await_suspend(std::coroutine_handle<> suspended) {
            caller = suspended;
            store_.submit(*this);
        }
        auto await_resume() {
            if (failure) std::rethrow_exception(failure);
            if constexpr (!std::is_void_v<Result>) return std::move(*result_);
        }

    private:
        using Result = std::invoke_result_t<Operation&, Tables&>;

        void run(Tables& tables) override {
            if constexpr (std::is_void_v<Result>) {
                operation_(tables);
            } else {
                result_.emplace(operation_(tables));
            }
        }

        bool add_footprint(Footprint& footprint) const override {
            if constexpr (HasFootprint<Operation>) return operation_.add_footprint(footprint);
            return false;
        }
        void look_ahead(Tables& tables, Lookups& lookups) const override {
            if constexpr (requires { operation_.look_ahead(tables, lookups); })
                operation_.look_ahead(tables, lookups);
        }

        Store& store_;
        Operation operation_;
        std::optional<std::conditional_t<std::is_void_v<Result>, bool, Result>> result_;
    };

public:
    /// A store that is driven by hand starts no thread, so the same calls always give the same run.
    enum class Driven { by_threads, by_hand };

    Store(std::unique_ptr<Database> database, net::Loop& loop, Driven driven = Driven::by_threads);
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    ~Store();

    /// Waits for the operations that are running, and runs no more. Call it before what they refer to is
    /// gone.
    void stop();
    /// Runs the reads that are queued, then the writes as one commit. For whoever drives the store by hand.
    void run_queued();
    /// Once stopped, spares the next start its recovery.
    void flush();

    template <typename Operation>
    Pending<Operation> read(Operation operation) {
        return {*this, std::move(operation), false};
    }

    /// The operation may throw a `Refusal` before it writes. Any other exception undoes the whole commit.
    template <typename Operation>
    Pending<Operation> write(Operation operation) {
        return {*this, std::move(operation), true};
    }

    struct [[nodiscard]] Signing : std::suspend_always {
        Store& store;
        std::size_t count;
        const std::function<void(std::size_t)>& sign;
        void await_suspend(std::coroutine_handle<> caller) const { store.submit(*this, caller); }
    };
    /// Awaiting it calls `each` with every number below `count`, on all cores.
    Signing sign(std::size_t count, const std::function<void(std::size_t)>& each) {
        return {{}, *this, count, each};
    }

    std::string_view kind() const { return database_->kind(); }
    /// True when other instances may write to it too.
    bool is_shared() const { return database_->cluster() != nullptr; }
    /// See `ClusterTables::listen`. `wake` runs on the loop.
    void listen(std::function<void()> wake);
    /// True when no caller is waiting to be resumed.
    bool is_idle() const { return jobs_in_flight_ == 0; }

private:
    struct Queue;

    void submit(Job& job);
    void submit(const Signing& signing, std::coroutine_handle<> caller);
    void look_ahead(Database& database, const std::vector<Job*>& jobs) const;
    void work();
    void work_on_overflow(Database& database);
    Footprint footprint_of(const std::vector<Job*>& jobs) const;
    void run_reads(Database& database, std::vector<Job*> jobs);
    void run_writes(Database& database, std::vector<Job*> jobs);
    void resume_on_loop(std::vector<Job*> jobs);

    std::unique_ptr<Database> database_;
    net::Loop& loop_;
    std::size_t jobs_in_flight_ = 0;
    std::unique_ptr<Queue> queue_;
};

}  // namespace reality::bridge
