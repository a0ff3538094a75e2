#pragma once

#include <functional>
#include <string>
#include <vector>

#include "node/watch/records.hpp"
#include "table/dates.hpp"
#include "table/table.hpp"

namespace hearsay::sim {

struct RecordingOptions {
  std::string time_column;
  std::string period;
  std::string node_column;  ///< Empty to deal each period's rows round the nodes.
  std::string weight_column;
  std::optional<DateOrder> date_order;
  TableOptions table;
};

/// A file's rows, cut into periods, to be dealt to simulated nodes.
struct Recording {
  struct Slice {
    std::int64_t start = 0;
    std::vector<std::size_t> rows;
  };

  using Feed = std::function<void(std::size_t node, const std::string& stream, const Rows&)>;

  /// Takes the columns that the watch reads. Throws InputError.
  static Recording read(Input input, const WatchSpec& spec, const RecordingOptions& options);

  /// Gives the period's rows to each of the rule's streams, whatever their names.
  void deal(std::size_t period, std::size_t nodes, const Rule& rule, const Feed& feed) const;

  Rows rows;
  std::vector<Slice> periods;
  std::size_t undealt = 0;               ///< Rows with no time, or no node.
  std::vector<std::string> node_names;   ///< From the node column, if there is one.
  std::vector<std::size_t> node_of_row;  ///< Likewise.
};

}  // namespace hearsay::sim
