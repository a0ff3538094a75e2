#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "cli/distributions.hpp"
#include "cli/row_reader.hpp"
#include "hearsay/histogram.hpp"
#include "hearsay/qdigest.hpp"
#include "json/distribution_json.hpp"

namespace hearsay::cli {
namespace {

// A q-digest takes whole numbers, so any number goes in as its place among the floats.
class FloatDigest {
 public:
  explicit FloatDigest(double k) : digest_(32, k) {}

  void add(double value, double weight) {
    if (std::abs(value) > FLT_MAX)
      throw InputError("a q-digest takes values up to 3.4e38; use --sketch exponential");
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    is_rounded_ = is_rounded_ || static_cast<float>(value) != value;
    const auto size = std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value)));
    digest_.add(value < 0 ? kZero - size : kZero + size, weight);
  }

  Distribution distribution() {
    digest_.compress();
    std::vector<Distribution::Piece> pieces{{min_, min_, 0}, {max_, max_, 0}};
    const std::uint64_t slack = is_rounded_ ? 1 : 0;
    for (const QDigest::Span& span : digest_.spans())
      pieces.push_back({value_at(span.first - slack), value_at(span.last + slack), mass_of(span.weight)});
    return Distribution(std::move(pieces));
  }

 private:
  static constexpr std::uint64_t kZero = 1ULL << 31U;

  [[nodiscard]] double value_at(std::uint64_t place) const {
    const std::uint64_t size = std::min<std::uint64_t>(place < kZero ? kZero - place : place - kZero,
                                                       std::bit_cast<std::uint32_t>(INFINITY));
    const double value = std::bit_cast<float>(static_cast<std::uint32_t>(size));
    return std::clamp(place < kZero ? -value : value, min_, max_);
  }

  QDigest digest_;
  double min_ = INFINITY;
  double max_ = -INFINITY;
  bool is_rounded_ = false;
};

template <class Sketch>
Distribution summarise(const Arguments& arguments, Sketch sketch, RowsRead& read) {
  RowNeeds needs{.is_good_weight = is_countable};
  if (arguments.has("--column")) needs.terms = {{.column = arguments.text("--column")}};
  double total = 0;
  read = read_rows(arguments, needs, [&](std::span<const double> values, std::span<const double> weights) {
    for (std::size_t row = 0; row < values.size(); total += weights[row++])
      sketch.add(values[row], weights[row]);
  });
  if (total > 1.8e19)
    throw InputError("the weights add up to more than 1.8e19, which is all that a sketch counts");
  return sketch.distribution();
}

Json run(const Arguments& arguments) {
  const std::vector<double> quantiles = read_quantiles(arguments.all("Q"));
  const Binning binning = Binning::read(arguments.text("--bins"), arguments.text("--kind"));
  const bool is_digest = arguments.choice("--sketch", {"exponential", "qdigest"}) == 1;
  if (arguments.has("--compression") && !is_digest) throw InputError("--compression is for --sketch qdigest");
  const auto k = static_cast<double>(arguments.whole("--compression", 20'000, 1, 1'000'000));

  RowsRead read;
  const Distribution distribution = is_digest ? summarise(arguments, FloatDigest(k), read)
                                              : summarise(arguments, ExponentialHistogram(), read);
  Json result = write_quantiles(distribution, quantiles);
  if (arguments.has("--bins") || arguments.has("--kind"))
    result.update(write_histogram(distribution, binning));
  result.update({{"rows", read.used}, {"skipped", read.skipped}});
  return result;
}

void show(const Json& result) {
  if (result.contains("bins")) {
    print_bins(result, result.at("kind") == "equal-width");
    fmt::print("\n");
  }
  print_quantiles(result);
}

}  // namespace

Command fit_quantiles_command() {
  const Options own{
      file_option(),
      quantiles_option(),
      {"--column", "COLUMN", "Which column (default: value, or the file's only column)"},
      {"--sketch", "NAME",
       "exponential (the default), or qdigest, which bounds the rank's error and not the value's"},
      {"--compression", "K",
       "For qdigest: keep about 3K nodes, for a rank error under 32/K (default: 20000)"}};
  return {.name = "fit quantiles",
          .help = "Find the quantiles of a file's column, and with --bins draw its histogram",
          .options = own + binning_options() + table_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
