// Times the library on random rows, and prints JSON:  bench_rows COUNT FEATURES [RULE [batches]]
// With a rule, a node takes them for a watch, in the columns c0, c1... and value. With none, a regression
// does.
#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "hearsay/node.hpp"
#include "hearsay/regression.hpp"
#include "timing.hpp"

namespace hearsay::bench {
namespace {

void give_one_by_one(EmbeddedNode& node, std::span<const double> values, const Words& columns) {
  std::map<std::string, double> row;
  for (const std::string& column : columns) row[column] = 0;
  for (auto next = values.begin(); next != values.end(); node.add_row("s", row)) {
    for (auto& [column, value] : row) value = *next++;
  }
}

void give_in_batches(EmbeddedNode& node, std::span<const double> values, const Words& columns) {
  std::map<std::string, std::vector<double>> batch;
  for (auto next = values.begin(); next != values.end(); node.add_rows("s", batch)) {
    const auto rows = std::min<std::ptrdiff_t>(1000, (values.end() - next) / std::ssize(columns));
    for (const std::string& column : columns) {
      batch[column].assign(next, next + rows);
      next += rows;
    }
  }
}

void give_to_node(std::span<const double> values, std::size_t features, const std::string& rule,
                  bool batches) {
  EmbeddedNode::Instant now{};
  EmbeddedNode node({.name = "n"},
                    {.now = [&] { return ++now; }, .send = [](auto /*to*/, auto /*datagram*/) {}});
  node.add_watch("w", {.rule = rule});
  Words columns{"value"};
  while (columns.size() <= features) columns.push_back(fmt::format("c{}", columns.size() - 1));
  (batches ? give_in_batches : give_one_by_one)(node, values, columns);
}

void run(const Words& words) {
  const std::size_t count = parse_whole(words.at(0), "the count", 1, 1U << 30U);
  const std::size_t features = parse_whole(words.at(1), "the features", 0, RegressionSummary::kMaxFeatures);
  Random random(fresh_seed());
  std::vector<double> values(count * (features + 1));
  for (double& value : values) value = random.between(1.0, 500.0);
  const auto fit = [&] {
    RegressionSummary summary(features);
    summary.add(values);
    std::ignore = summary.fit();
  };
  fmt::print(
      "{}\n",
      best_time(
          [&] { words.size() > 2 ? give_to_node(values, features, words[2], words.size() > 3) : fit(); }, 3));
}

}  // namespace
}  // namespace hearsay::bench

int main(int argc, char** argv) { return hearsay::bench::main_of(hearsay::bench::run, argc, argv); }
