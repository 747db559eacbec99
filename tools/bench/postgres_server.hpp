#pragma once

#include "reality/tools/bench/host.hpp"
#include "reality/tools/bench/load.hpp"

namespace reality::bench {

/// A new PostgreSQL server on loopback, with its default settings but for the number of connections.
class RunningPostgres {
public:
    RunningPostgres(const std::string& script, const std::string& folder, std::size_t clients);
    RunningPostgres(const RunningPostgres&) = delete;
    RunningPostgres& operator=(const RunningPostgres&) = delete;
    ~RunningPostgres();

    std::string url() const;
    bool is_in_memory() const { return folder_.is_in_memory(); }
    std::int64_t processor_time_us() const { return family_processor_time_us(process_.pid()); }
    /// What psql prints.
    std::string sql(const std::string& statement) const;
    double number(const std::string& query) const;

private:
    ScratchFolder folder_;
    int port_;
    Child process_;
};

/// pgbench, with one insert in each transaction, of a message the size of a signed signal.
class Pgbench {
public:
    Pgbench(const RunningPostgres& postgres, std::string folder);

    /// Gives only the requests and the seconds. pgbench rounds the duration up to whole seconds.
    /// `protocol` is `simple`, which is its default, or `prepared`.
    Measurement run(const Load& load, const std::string& protocol);
    /// Throws `Error` unless the table holds every insert that was counted.
    void check_rows() const;

private:
    const RunningPostgres& postgres_;
    std::string folder_;
    std::size_t inserted_ = 0;
};

}  // namespace reality::bench
