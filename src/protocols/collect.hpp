#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "protocols/overlay/overlay.hpp"

namespace hearsay {

template <class Answer>
struct Collected {
  Answer answer;
  std::uint64_t nodes = 0;
  bool complete = false;  ///< Every branch of the tree replied.
  Duration age{};
};

/// Works on this node's own answer for a moment, and gives it once it is whole.
using Answering = std::function<std::optional<wire::Answer>()>;
using Answerer = std::function<Answering(const wire::Query&)>;

template <class Work>
auto answer_now(const Work& answering) {
  auto answer = answering();
  while (!answer) answer = answering();
  return std::move(*answer);
}

/// Asks every node one question, for two messages a node. The question spreads along the tree's edges from
/// the asker, and answers merge on the way back.
///
/// No node counts twice, however the tree changes. It joins a round once, through the first peer to ask, and
/// replies only to that peer. A node that has restarted might have forgotten a round, so it holds its own
/// part back until any round from before its restart is over.
class Collect : Pinned {
 public:
  Collect(Overlay& overlay, Answerer answer_locally);

  template <class Query>
  void ask(Query query, wire::Purpose purpose, std::function<void(Collected<typename Query::Answer>)> done) {
    start(std::move(query), purpose, [done = std::move(done)](Collected<wire::Answer> result) {
      done({std::get<typename Query::Answer>(std::move(result.answer)), result.nodes, result.complete,
            result.age});
    });
  }

  void on(const wire::Contact& from, const wire::Ask& ask);
  void on(const wire::Contact& from, const wire::Reply& reply);

 private:
  struct Round {
    Round(Collect& collect, wire::Ask question);

    wire::Ask ask;
    Time began;
    NodeId upstream{};  ///< 0 at the asker.
    std::function<void(Collected<wire::Answer>)> done;
    std::set<NodeId> awaited;  ///< Includes this node until it has added its own part.
    wire::Reply unsent;
    bool overdue = false;
    Time ends;
    Answering answering;
    Timer own_part;
    Timer budget;
    Timer expiry;
  };

  // A round that is over here, and may not be over everywhere.
  struct Answered {
    Hash round{};
    Duration limit{};
    Time until;
    bool is_extended = false;
  };

  void forget_old_rounds();
  void start(wire::Query query, wire::Purpose purpose, std::function<void(Collected<wire::Answer>)> done);
  void spread(Round& round);
  void work_on(Round& round);
  void add(Round& round, NodeId from, const wire::Reply& part);
  void pass_on(Round& round);
  void finish(Round& round);

  Overlay& overlay_;
  Env& env_;
  Answerer answer_locally_;
  std::map<Hash, Round> rounds_;
  std::vector<Answered> answered_;
};

}  // namespace hearsay
