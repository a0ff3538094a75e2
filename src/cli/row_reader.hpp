#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "stats/formula.hpp"

namespace hearsay::cli {

struct RowsRead {
  std::string file;
  std::uint64_t used = 0;
  std::uint64_t skipped = 0;
};

/// Values laid end to end, row after row, and a weight for each row.
using RowBatchUse = std::function<void(std::span<const double> values, std::span<const double> weights)>;

struct RowNeeds {
  std::vector<Term> terms;      ///< With none, the file must have just one column.
  bool ends_with_flag = false;  ///< The last term is a yes or a no, and comes as 1 or 0.
  std::uint64_t least_rows = 1;
  std::function<bool(double)> is_good_weight = is_usable_weight;
};

/// Streams the FILE of a `fit` command. A row that lacks a term or a weight is skipped, with one warning.
/// Throws InputError if too few are left.
RowsRead read_rows(const Arguments& arguments, RowNeeds needs, const RowBatchUse& use);

}  // namespace hearsay::cli
