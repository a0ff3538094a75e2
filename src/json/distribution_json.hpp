#pragma once

#include <string>
#include <vector>

#include "hearsay/distribution.hpp"
#include "json/json.hpp"

/// Quantiles and histograms as users ask for them and read them, from a fleet or from a file.
namespace hearsay {

/// Each is a share such as 0.99, or p99, or 99%. With none, the usual five. Throws InputError.
std::vector<double> read_quantiles(const std::vector<std::string>& texts);

/// `count, min, max, quantiles`. The count is the distribution's weight times `scale`.
Json write_quantiles(const Distribution& distribution, const std::vector<double>& quantiles,
                     double scale = 1);

struct Binning {
  /// Either may be empty. Throws InputError.
  static Binning read(const std::string& bins, const std::string& kind);

  std::size_t bins = 20;
  bool equal_width = true;
};

/// `count, min, max, kind, bins`.
Json write_histogram(const Distribution& distribution, const Binning& binning, double scale = 1);

/// A whole weight as an integer.
Json write_weight(double weight);

}  // namespace hearsay
