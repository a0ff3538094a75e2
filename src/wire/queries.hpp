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
#include "core/time.hpp"
#include "hearsay/histogram.hpp"
#include "hearsay/regression.hpp"
#include "stats/holding.hpp"
#include "stats/tally.hpp"
#include "wire/lifetimes.hpp"
#include "wire/places.hpp"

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
  ExponentialHistogram histogram;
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

/// The first few of a set of names, in order.
struct Names {
  std::vector<std::string> names;

  void add(std::string_view name);
  void merge(const Names& other);
  static auto fields(auto& self) { return std::tie(self.names); }
};

struct QuantileQuery {
  /// Where one name was sent as several types of metric, only the last of these counts.
  enum class Precedence : std::uint8_t { kNoRows, kCounter, kGauge, kSamples, kLast = kSamples };

  std::string stream;
  std::string column;
  Duration window{};
  std::vector<LabelFilter> where;
  std::string by;

  struct Answer {
    std::map<std::string, ExponentialHistogram> groups;
    Precedence precedence{};
    double reporting = 0;
    double other_types = 0;  ///< The weight that precedence left out.
    double overflow = 0;     ///< The weight that lost its labels to a node's cap on series.
    bool has_column = false;
    Names other_columns;  ///< From nodes that have the stream but not the column.
    std::string loss;     ///< One node's word that it lost input in the window.

    /// The first limits::kGroups names keep their own sketches, in any order of merging, and the rest share.
    ExponentialHistogram& group(std::string_view name);
    void merge(const Answer& other);
    Answer split();
    static auto fields(auto& self) {
      return std::tie(self.groups, self.precedence, self.reporting, self.other_types, self.overflow,
                      self.has_column, self.other_columns, self.loss);
    }
  };
  static auto fields(auto& self) {
    return std::tie(self.stream, self.column, self.window, self.where, self.by);
  }
};

struct StreamFacts {
  std::uint64_t nodes = 0;
  std::uint64_t series = 0;
  Duration idle{};
  bool overflows = false;
  Names columns;
  Names labels;
  Names types;

  static auto fields(auto& self) {
    return std::tie(self.nodes, self.series, self.idle, self.overflows, self.columns, self.labels,
                    self.types);
  }
};

struct StreamsQuery {
  std::string prefix;

  struct Answer {
    std::map<std::string, StreamFacts> streams;
    std::uint64_t reporting = 0;
    bool has_more = false;

    void merge(const Answer& other);
    static auto fields(auto& self) { return std::tie(self.streams, self.reporting, self.has_more); }
  };
  static auto fields(auto& self) { return std::tie(self.prefix); }
};

struct LifetimesQuery {
  struct Answer {
    LifetimeSummary summary;  ///< In seconds.
    std::uint64_t reporting = 0;
    std::uint64_t undecided = 0;  ///< Absent nodes that do not count as dead.
    Names wrong_clocks;

    void merge(const Answer& other);
    static auto fields(auto& self) {
      return std::tie(self.summary, self.reporting, self.undecided, self.wrong_clocks);
    }
  };
};

template <class... Queries>
  requires(Summary<typename Queries::Answer> && ...)
struct QueryList {
  using Query = std::variant<Queries...>;
  using Answer = std::variant<typename Queries::Answer...>;
};
using AllQueries = QueryList<CountQuery, MembersQuery, WatchQuery, FitQuery, QuantileQuery, StreamsQuery,
                             LocationsQuery, PathsQuery, CentroidsQuery, LifetimesQuery>;
using Query = AllQueries::Query;
using Answer = AllQueries::Answer;

Answer empty_answer(const Query& query);
/// The two must answer one kind of query.
void merge(Answer& sum, const Answer& part);
bool is_divisible(const Answer& answer);

/// A Divisible answer, of whichever kind.
struct AnyAnswer {
  Answer answer;

  void merge(const AnyAnswer& other) { wire::merge(answer, other.answer); }
  AnyAnswer split();
  static auto fields(auto& self) { return std::tie(self.answer); }
};

}  // namespace hearsay::wire
