#include <algorithm>
#include <functional>

#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/audience.hpp"
#include "reality/tools/bench/bystanders.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/postgres_server.hpp"
#include "reality/tools/bench/report.hpp"
#include "reality/tools/bench/servers.hpp"

namespace reality::bench {
namespace {

constexpr double target_pgbench_ratio = 1;
constexpr double target_hooks_ratio = 0.7;

void set_connectors(const BridgeSetup& setup) {
    const Json hook = HookEvents::connector_entry(setup, {HookEvents::fitting_rule()});
    setup.set("connectors",
              JsonObject{{"hook", hook},
                         {"probe", hook},
                         {SourceEvents::connector, SourceEvents::connector_entry()},
                         {"cheers", HookEvents::connector_entry(setup, {HookEvents::metered_rule()})}});
}

/// What each round of a workload cost, per signal.
struct Costs {
    std::string name;
    std::vector<double> rates;
    std::vector<double> accepting_us;
    std::vector<double> other_us;
    std::vector<double> database_us;
    std::vector<double> wal_bytes;

    TableRow row() const {
        const auto typical = [](const std::vector<double>& values) {
            return values.empty() ? "" : figure(median(values));
        };
        return {name,
                with_spread(rates, 0),
                typical(accepting_us),
                typical(other_us),
                typical(database_us),
                typical(wal_bytes)};
    }
};

/// The instances that take part in a round.
struct Instances {
    const RunningServer* accepting = nullptr;
    const RunningServer* other = nullptr;
};

double instance_time_us(const RunningServer* instance) {
    return instance ? static_cast<double>(processor_time_us(instance->address().pid)) : 0;
}

class PostgresPart {
public:
    PostgresPart(const Plan& plan, std::string folder, const RunningPostgres& postgres,
                 const BridgeSetup& setup)
        : plan_(plan),
          folder_(std::move(folder)),
          postgres_(postgres),
          second_setup_(setup.copy_to(second_folder_.path())),
          first_(setup),
          players_(pair_players(first_.address(), setup.token(), plan.players)),
          proposals_(players_, setup.token()) {}

    void measure() {
        print_line("Paired " + count_text(players_.size()) + " players");
        // First, while the database has no vacuum or checkpoint to catch up with.
        measure_idling();
        store_signals(first_.address(), proposals_, plan_.stored);
        measure_singles();
        measure_hooks();
        measure_floods();
        measure_overhearing();
        measure_delivery();
        measure_batches();
        proposals_.check_sequences();
        first_.stop();
        report();
    }

private:
    /// `run` gives the signals as its requests.
    void add_costs(Costs& costs, Instances instances, const std::function<Measurement()>& run) const {
        const auto wal_position = [&] { return postgres_.number("SELECT pg_current_wal_lsn() - '0/0'"); };
        const double wal_before = wal_position();
        const std::int64_t database_before_us = postgres_.processor_time_us();
        const double accepting_before_us = instance_time_us(instances.accepting);
        const double other_before_us = instance_time_us(instances.other);
        const Measurement round = run();
        const auto signals = static_cast<double>(round.requests);
        if (instances.accepting)
            costs.accepting_us.push_back((instance_time_us(instances.accepting) - accepting_before_us) /
                                         signals);
        if (instances.other)
            costs.other_us.push_back((instance_time_us(instances.other) - other_before_us) / signals);
        costs.database_us.push_back(static_cast<double>(postgres_.processor_time_us() - database_before_us) /
                                    signals);
        costs.wal_bytes.push_back((wal_position() - wal_before) / signals);
        costs.rates.push_back(signals / round.seconds);
        print_line("  " + costs.name + ", round " + count_text(costs.rates.size()) + ": " +
                   figure(costs.rates.back()) + "/s");
    }

    std::string idle_load(const RunningServer& instance) const {
        const std::int64_t database_before_us = postgres_.processor_time_us();
        const double instance_before_us = instance_time_us(&instance);
        const std::int64_t start_us = steady_clock_us();
        pause_for(plan_.idle_ms);
        const double elapsed_ms = static_cast<double>(steady_clock_us() - start_us) / 1e3;
        const auto database_us = static_cast<double>(postgres_.processor_time_us() - database_before_us);
        return figure(database_us / elapsed_ms, 1) + " in PostgreSQL, " +
               figure((instance_time_us(&instance) - instance_before_us) / elapsed_ms, 1) +
               " in their instance";
    }

    // On a new instance, whose memory has no room left over from other work.
    void measure_idling() {
        RunningServer second(second_setup_);
        postgres_.sql("VACUUM ANALYZE");
        postgres_.sql("CHECKPOINT");
        const std::string label = " idle streams, CPU ms a second: ";
        findings_.push_back("0" + label + idle_load(second));
        const std::int64_t bytes_before = resident_bytes(second.address().pid);
        const std::vector<Connection> streams = open_idle_streams(second.address(), players_, plan_.streams);
        findings_.push_back(count_text(streams.size()) + label + idle_load(second));
        const auto added_bytes = static_cast<double>(resident_bytes(second.address().pid) - bytes_before);
        findings_.push_back(
            "Memory per idle stream: " + figure(added_bytes / static_cast<double>(streams.size())) +
            " bytes, above " + figure(static_cast<double>(bytes_before) / 1e6, 1) + " MB");
        second.stop();
    }

    // In turns, so that a slow spell of the machine or its disk falls on both.
    void measure_singles() {
        Pgbench pgbench(postgres_, folder_);
        proposals_.set_batch_size(0);
        const Load warm_up{.clients = plan_.round.clients, .duration_ms = plan_.round.duration_ms / 5};
        pgbench.run(warm_up, "prepared");
        run_load(first_.address(), proposals_, warm_up);

        Costs inserts{"pgbench, single-row inserts"};
        Costs prepared{"pgbench, with a prepared statement"};
        Costs singles{"Single proposals"};
        while (ratios_.size() < plan_.rounds) {
            add_costs(inserts, {}, [&] { return pgbench.run(plan_.round, "simple"); });
            add_costs(singles, {&first_},
                      [&] { return run_load(first_.address(), proposals_, plan_.round); });
            add_costs(prepared, {}, [&] { return pgbench.run(plan_.round, "prepared"); });
            ratios_.push_back(singles.rates.back() / inserts.rates.back());
            prepared_ratios_.push_back(singles.rates.back() / prepared.rates.back());
        }
        pgbench.check_rows();
        rows_.insert(rows_.end(), {inserts.row(), prepared.row(), singles.row()});
    }

    void measure_hooks() {
        HookEvents plain("hook", players_);
        HookEvents metered("cheers", players_);
        Costs singles{"Single proposals, between the hook events"};
        Costs hooks{"Hook events"};
        Costs cheers{"Hook events with a cooldown and a value"};
        for (HookEvents* events : {&plain, &metered})
            run_load(first_.address(), *events,
                     {.clients = plan_.round.clients, .requests = plan_.stored / 50});
        while (hooks.rates.size() < plan_.rounds) {
            add_costs(hooks, {&first_}, [&] { return run_load(first_.address(), plain, plan_.round); });
            add_costs(singles, {&first_},
                      [&] { return run_load(first_.address(), proposals_, plan_.round); });
            add_costs(cheers, {&first_}, [&] { return run_load(first_.address(), metered, plan_.round); });
        }
        for (const HookEvents* events : {&plain, &metered})
            events->check_accepted(first_.address(), second_setup_);
        rows_.insert(rows_.end(), {hooks.row(), cheers.row()});
        hook_ratios_ = ratios_of(hooks.rates, singles.rates);
        findings_.push_back(cheers.name + ": " + with_spread(ratios_of(cheers.rates, singles.rates), 2) +
                            " times single proposals");
    }

    void measure_floods() {
        const std::size_t requests = std::clamp<std::size_t>(plan_.players / 100, 1, 32);
        const Load flood{.clients = requests, .requests = requests};
        const std::string name = count_text(requests) + " requests of 500 events";
        const ScratchFolder sqlite_folder(folder_);
        const BridgeSetup sqlite_setup(plan_.bridge_program, sqlite_folder.path());
        set_connectors(sqlite_setup);
        RunningServer on_sqlite(sqlite_setup);
        std::vector<Player> sqlite_players =
            pair_players(on_sqlite.address(), sqlite_setup.token(), plan_.players);
        SourceEvents sqlite_events(sqlite_setup, sqlite_players);

        RunningServer second(second_setup_);
        SourceEvents events(second_setup_, players_);
        const auto send = [&] { run_load(first_.address(), events, flood); };
        std::vector<double> ratios;
        while (ratios.size() < plan_.rounds) {
            bystanders_.watch(name + " on the same instance", first_.address(), send);
            const double seconds = bystanders_.watch(name + " on another instance", second.address(), send);
            ratios.push_back(seconds / run_load(on_sqlite.address(), sqlite_events, flood).seconds);
        }
        findings_.push_back(name + " take " + with_spread(ratios, 1) + " times as long as on SQLite");
        second.stop();
        on_sqlite.stop();
    }

    /// Every instance reads of every signal, whether or not it holds the player's stream.
    void measure_overhearing() {
        RunningServer second(second_setup_);
        Costs overheard{"Beside an instance with no streams"};
        while (overheard.rates.size() < plan_.rounds) {
            add_costs(overheard, {&first_, &second},
                      [&] { return run_load(first_.address(), proposals_, plan_.round); });
        }
        rows_.push_back(overheard.row());
        second.stop();
    }

    void measure_delivery() {
        RunningServer second(second_setup_);
        const std::size_t listeners = std::min(plan_.streams, players_.size());
        proposals_.set_recipients(listeners);
        Audience audience(second.address(), std::span(players_).first(listeners), plan_.round.clients);
        const auto measure_load = [&](const std::string& name, std::size_t clients) {
            const Load load{.clients = clients, .duration_ms = plan_.round.duration_ms};
            Costs costs{name};
            std::vector<double> delays_ms;
            while (costs.rates.size() < plan_.rounds) {
                add_costs(costs, {&first_, &second}, [&] {
                    const std::int64_t start_us = steady_clock_us();
                    const auto delays =
                        audience.follow([&] { return proposals_.send_timed(first_.address(), load); });
                    delays_ms.insert(delays_ms.end(), delays.begin(), delays.end());
                    return Measurement{.requests = delays.size(),
                                       .seconds = static_cast<double>(steady_clock_us() - start_us) / 1e6};
                });
            }
            rows_.push_back(costs.row());
            findings_.push_back("From a proposal to a stream on another instance, " + count_text(clients) +
                                " at a time: p50 " + figure(median(delays_ms), 1) + " ms, p99 " +
                                figure(percentile(delays_ms, 99), 1) + " ms");
        };
        measure_load("Streamed and acknowledged", plan_.round.clients);
        measure_load("The same, one at a time", 1);
        proposals_.set_recipients(players_.size());
        second.stop();
    }

    void measure_batches() {
        Costs batches{"Batches of " + count_text(plan_.batch_size)};
        proposals_.set_batch_size(plan_.batch_size);
        while (batches.rates.size() < plan_.rounds) {
            add_costs(batches, {&first_}, [&] {
                Measurement round =
                    run_load(first_.address(), proposals_,
                             {.clients = batch_clients, .duration_ms = plan_.round.duration_ms});
                round.requests *= plan_.batch_size;
                return round;
            });
        }
        rows_.push_back(batches.row());
    }

    void report() const {
        print_line("\nMedian (lowest to highest) of " + count_text(plan_.rounds) + " rounds of " +
                   count_text(plan_.round.duration_ms) + " ms, with " + count_text(plan_.round.clients) +
                   " clients (" + count_text(batch_clients) +
                   " for batches).\nCPU time and bytes are per signal.\n");
        print_line(markdown_table(rows_));
        const double bytes = postgres_.number("SELECT pg_total_relation_size('reality.signals')");
        print_line("   Database per signal, with indexes: " +
                   figure(bytes / static_cast<double>(proposals_.sent())) + " bytes");
        for (const std::string& finding : findings_) print_line("   " + finding);
        print_line("   Single proposals: " + with_spread(prepared_ratios_, 2) +
                   " times pgbench with a prepared statement");
        print_target("Single proposals: " + with_spread(ratios_, 2) + " times pgbench; target " +
                         figure(target_pgbench_ratio, 1) + " with " + count_text(target_stored) + " stored",
                     plan_.stored >= target_stored, median(ratios_) >= target_pgbench_ratio);
        print_target("Hook events: " + with_spread(hook_ratios_, 2) +
                         " times single proposals; target at least " + figure(target_hooks_ratio, 1),
                     plan_.stored >= target_stored, median(hook_ratios_) >= target_hooks_ratio);
        bystanders_.report(plan_.is_full_size());
    }

    const Plan& plan_;
    std::string folder_;
    const RunningPostgres& postgres_;
    ScratchFolder second_folder_{folder_};
    BridgeSetup second_setup_;
    RunningServer first_;
    std::vector<Player> players_;
    Proposals proposals_;
    std::vector<TableRow> rows_{{"Workload", "Per second", "Accepting CPU us", "Other instance CPU us",
                                 "PostgreSQL CPU us", "WAL bytes"}};
    std::vector<std::string> findings_;
    std::vector<double> ratios_;
    std::vector<double> prepared_ratios_;
    std::vector<double> hook_ratios_;
    std::vector<Player> others_ = pair_players(first_.address(), second_setup_.token(), 10);
    Bystanders bystanders_{"probe", others_};
};

}  // namespace

void measure_postgres(const Plan& plan, const std::string& folder) {
    const RunningPostgres postgres(plan.postgres_script, folder, plan.round.clients);
    print_line("\nOn PostgreSQL " + postgres.sql("SHOW server_version") + ", with fsync " +
               postgres.sql("SHOW fsync") + " and synchronous_commit " +
               postgres.sql("SHOW synchronous_commit"));
    if (postgres.is_in_memory()) print_warning("PostgreSQL's data is in memory, where a sync is free");
    BridgeSetup setup(plan.bridge_program, folder);
    set_connectors(setup);
    setup.use_postgres(postgres.url());
    PostgresPart(plan, folder, postgres, setup).measure();
}

}  // namespace reality::bench
