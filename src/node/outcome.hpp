#pragma once

#include <functional>
#include <variant>

#include "hearsay/error.hpp"

namespace hearsay {

/// The end of a request that had to ask the fleet. It is called once, during a later call into the node or at
/// the end of the one that made the request.
template <class T>
using Outcome = std::variant<T, Failure, NotFound>;
template <class T>
using Done = std::function<void(Outcome<T>)>;

/// Throws the error, if that is what it holds.
template <class T>
const T& value_of(const Outcome<T>& outcome) {
  if (const auto* failure = std::get_if<Failure>(&outcome)) throw Failure(*failure);
  if (const auto* missing = std::get_if<NotFound>(&outcome)) throw NotFound(*missing);
  return std::get<T>(outcome);
}

}  // namespace hearsay
