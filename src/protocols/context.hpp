#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/address.hpp"
#include "core/random.hpp"
#include "core/time.hpp"

namespace hearsay {

/// Something that a person may want to know.
struct Event {
  enum class Kind : std::uint8_t {
    kMember,    ///< A neighbour is `alive` or `failed`.
    kCoverage,  ///< The number of nodes in reach changed.
    kRule,      ///< A watch was `added`, `replaced` or `removed`.
    kState,     ///< A watch, or one of its groups, is in a new state.
    kModel,     ///< A watch has a new model, or could not get one.
    kProblem,   ///< Something for an operator to mend.
    kFatal,     ///< The node must not go on.
    kAgent,     ///< From the program that runs the node.
  };

  Kind kind{};
  std::string subject;
  std::optional<std::string> group;
  std::string state;
  std::optional<double> value;
  std::string detail;
};

/// The whole outside world, lent to a node for the length of one call.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  virtual Time now() = 0;
  virtual Random& random() = 0;
  /// Best effort. If the node has unsaved state when the call returns, save it before these leave.
  virtual void send(const Address& to, std::string datagram) = 0;
  /// Asks for `Node::wake` at this time, in place of any earlier request.
  virtual void schedule(Time time) = 0;
  virtual void notify(const Event& event) = 0;
};

}  // namespace hearsay
