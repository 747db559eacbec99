#pragma once

#include <vector>

#include "reality/tools/bench/load.hpp"

namespace reality::bench {

/// The rounds of one workload.
struct Series {
    std::string name;
    std::size_t signals_per_request = 1;
    std::vector<Measurement> rounds;

    /// Signals a second, in each round.
    std::vector<double> rates() const;
};

double median(std::vector<double> values);
double percentile(std::vector<double> values, std::size_t percent);
/// Round for round.
std::vector<double> ratios_of(std::vector<double> ours, const std::vector<double>& theirs);
/// As 1,234.5.
std::string figure(double value, int decimals = 0);
std::string count_text(std::uint64_t count);
/// As "median (lowest to highest)".
std::string with_spread(const std::vector<double>& values, int decimals);

/// A Markdown table, one row for each series.
std::string table_of(const std::vector<Series>& all);

using TableRow = std::vector<std::string>;
/// The first row is the heading.
std::string markdown_table(std::vector<TableRow> rows);

void print_target(const std::string& result, bool is_full_size, bool is_met);

}  // namespace reality::bench
