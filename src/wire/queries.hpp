#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/address.hpp"
#include "core/id.hpp"
#include "core/text.hpp"
#include "hearsay/regression.hpp"
#include "stats/log_histogram.hpp"
#include "stats/tally.hpp"

/// What a collect can ask, and the summaries that answer. wire/codec.hpp has the rules for changing them.
namespace hearsay::wire {

/// Empty when default-constructed, and merged on the way back to the asker.
template <class T>
concept Summary =
    std::default_initializable<T> && requires(T& summary, const T& other) { summary.merge(other); };

/// How many nodes hold the registry entry `key` at `version` or later. With no key, just a census.
struct CountQuery {
  std::string key;
  std::uint64_t version = 0;

  struct Answer {
    std::uint64_t holders = 0;

    void merge(const Answer& other) { holders += other.holders; }
    static auto fields(auto& self) { return std::tie(self.holders); }
  };
  static auto fields(auto& self) { return std::tie(self.key, self.version); }
};

struct Member {
  enum class Status : std::uint8_t { kLeft, kFailed, kAlive, kLast = kAlive };

  std::string name;
  Address address;
  Labels labels;
  Status status = Status::kLeft;

  static auto fields(auto& self) { return std::tie(self.name, self.address, self.labels, self.status); }
};

struct MembersQuery {
  struct Answer {
    std::map<NodeId, Member> members;

    /// A node's own word that it is alive outweighs a neighbour's memory that it failed.
    void merge(const Answer& other);
    static auto fields(auto& self) { return std::tie(self.members); }
  };
};

/// One node's own value of a rule's statistic.
struct NodeValue {
  NodeId id{};
  std::string name;
  std::optional<double> value;
  double badness = 0;  ///< Larger is further to the rule's firing side.
  bool breaching = false;

  static auto fields(auto& self) {
    return std::tie(self.id, self.name, self.value, self.badness, self.breaching);
  }
};

/// One group of a watch, over some nodes.
struct Reading {
  static constexpr std::size_t kWorstKept = 5;

  Tally tally;
  LogHistogram histogram;
  std::uint64_t reporting = 0;
  std::vector<NodeValue> worst;
  std::vector<NodeId> witnesses;  ///< Those of the query's witnesses that still have data.

  void merge(const Reading& other);
  static auto fields(auto& self) {
    return std::tie(self.tally, self.histogram, self.reporting, self.worst, self.witnesses);
  }
};

struct WatchQuery {
  std::uint64_t tag = 0;
  std::vector<std::string> groups;  ///< Empty for all.
  std::vector<NodeId> witnesses;

  struct Answer {
    std::uint64_t nodes = 0;  ///< Those with this version of the rule and its model.
    std::uint64_t reporting = 0;
    bool past_first_window = false;
    std::map<std::string, Reading> groups;
    std::uint64_t skipped = 0;
    std::string skip_reason;

    void merge(const Answer& other);
    static auto fields(auto& self) {
      return std::tie(self.nodes, self.reporting, self.past_first_window, self.groups, self.skipped,
                      self.skip_reason);
    }
  };
  static auto fields(auto& self) { return std::tie(self.tag, self.groups, self.witnesses); }
};

struct FitQuery {
  std::uint64_t tag = 0;

  struct Answer {
    std::uint64_t nodes = 0;  ///< As for a WatchQuery.
    RegressionSummary regression;

    void merge(const Answer& other);
    static auto fields(auto& self) { return std::tie(self.nodes, self.regression); }
  };
  static auto fields(auto& self) { return std::tie(self.tag); }
};

template <class... Queries>
  requires(Summary<typename Queries::Answer> && ...)
struct QueryList {
  using Query = std::variant<Queries...>;
  using Answer = std::variant<typename Queries::Answer...>;
};
using AllQueries = QueryList<CountQuery, MembersQuery, WatchQuery, FitQuery>;
using Query = AllQueries::Query;
using Answer = AllQueries::Answer;

}  // namespace hearsay::wire
