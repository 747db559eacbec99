#include "reality/tools/bench/report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "reality/codec/text/ascii.hpp"
#include "reality/config/cli/command_line.hpp"

namespace reality::bench {
namespace {

template <typename Read>
std::vector<double> in_each_round(const Series& series, const Read& read) {
    std::vector<double> values;
    values.reserve(series.rounds.size());
    for (const Measurement& round : series.rounds)
        values.push_back(read(round, static_cast<double>(round.requests * series.signals_per_request)));
    return values;
}

TableRow row_of(const Series& series) {
    const auto typical = [&](int decimals, const auto& read) {
        return figure(median(in_each_round(series, read)), decimals);
    };
    return {series.name,
            with_spread(series.rates(), 0),
            typical(2, [](const Measurement& round, double) { return round.latency_median_ms; }),
            typical(2, [](const Measurement& round, double) { return round.latency_p99_ms; }),
            typical(1, [](const Measurement& round,
                          double signals) { return round.server_processor_us / signals; }),
            typical(1, [](const Measurement& round, double signals) {
                return round.generator_processor_us / signals;
            })};
}

}  // namespace

std::vector<double> Series::rates() const {
    return in_each_round(*this,
                         [](const Measurement& round, double signals) { return signals / round.seconds; });
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double percentile(std::vector<double> values, std::size_t percent) {
    std::sort(values.begin(), values.end());
    return values.at(values.size() * percent / 100);
}

std::vector<double> ratios_of(std::vector<double> ours, const std::vector<double>& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) ours[i] /= theirs.at(i);
    return ours;
}

std::string figure(double value, int decimals) {
    std::array<char, 64> buffer{};
    std::snprintf(buffer.data(), buffer.size(), "%.*f", decimals, value);
    std::string text = buffer.data();
    for (std::size_t end = std::min(text.find('.'), text.size()); end > 3 && is_digit(text[end - 4]);
         end -= 3)
        text.insert(end - 3, ",");
    return text;
}

std::string count_text(std::uint64_t count) {
    return figure(static_cast<double>(count));
}

std::string with_spread(const std::vector<double>& values, int decimals) {
    const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
    return figure(median(values), decimals) + " (" + figure(*lowest, decimals) + " to " +
           figure(*highest, decimals) + ")";
}

std::string table_of(const std::vector<Series>& all) {
    std::vector<TableRow> rows{
        {"Workload", "Per second", "p50 ms", "p99 ms", "Server CPU us", "Generator CPU us"}};
    for (const Series& series : all) rows.push_back(row_of(series));
    return markdown_table(std::move(rows));
}

std::string markdown_table(std::vector<TableRow> rows) {
    rows.insert(rows.begin() + 1, TableRow(rows.front().size()));
    for (std::size_t column = 0; column < rows.front().size(); ++column) {
        std::size_t width = 0;
        for (const TableRow& row : rows) width = std::max(width, row[column].size());
        rows[1][column].assign(width, '-');
        for (TableRow& row : rows) row[column].resize(width, ' ');
    }
    std::string table;
    for (const TableRow& row : rows) table += "| " + join(row, " | ") + " |\n";
    return table;
}

void print_target(const std::string& result, bool is_full_size, bool is_met) {
    if (!is_full_size) return print_line("   " + result + ": not judged at this size");
    if (is_met) return print_done(result + ": met");
    print_warning(result + ": missed");
}

}  // namespace reality::bench
