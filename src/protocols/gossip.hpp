#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "protocols/census.hpp"

namespace hearsay {

/// Averages the answers to a query by trading halves with random peers, with no use of the tree.
///
/// It starts again from fresh answers in each epoch, so it follows a stream, and what a crash takes with it
/// is soon forgotten. A topic spreads from the nodes that keep it to all others, and ends two epochs after
/// the last of those stops.
class Gossip : Pinned {
 public:
  struct Result {
    Holding<wire::AnyAnswer> holding;
    std::uint64_t nodes = 0;  ///< By the census.
    Time began;

    /// Turns this node's holding into an estimate of the fleet's sum.
    [[nodiscard]] double scale() const { return static_cast<double>(nodes) / holding.weight; }
  };

  struct Topic {
    Topic(Gossip& gossip, wire::Query question, GossipMode how);

    wire::Query query;
    GossipMode mode;
    Time kept_until = kLongAgo;
    std::uint64_t epoch = 0;  ///< Epoch 0 only spreads word of the topic.
    std::uint64_t last_epoch = 0;
    Time began;
    Time joined;
    std::uint64_t nodes_at_start = 0;
    Holding<wire::AnyAnswer> holding;
    std::optional<Result> result;  ///< Of the last epoch that ran its course here.
    Timer timer;
  };

  Gossip(Overlay& overlay, const Census& census, Answerer answer_locally);

  /// The query's answer must be Divisible. Throws InputError if there are too many topics.
  const Topic& keep(const wire::Query& query, GossipMode mode, Time until = kNever);
  void on(const wire::Contact& from, const wire::Rumour& rumour);

  [[nodiscard]] const std::map<std::string, Topic>& topics() const { return topics_; }
  [[nodiscard]] Coverage coverage_of(const Result& result, std::uint64_t reporting) const;
  [[nodiscard]] Duration epoch_length(const Topic& topic) const;

 private:
  Topic* find_or_start(const wire::Query& query, GossipMode mode);
  void tick(const std::string& key);
  void start_epoch(Topic& topic, std::uint64_t epoch, Duration elapsed);
  void tell(NodeId peer, const Topic& topic, std::optional<Holding<wire::AnyAnswer>> part, bool is_reply);

  Overlay& overlay_;
  Env& env_;
  const Census& census_;
  Answerer answer_locally_;
  std::map<std::string, Topic> topics_;
};

}  // namespace hearsay
