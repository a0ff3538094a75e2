#pragma once

#include <functional>
#include <variant>

#include "hearsay/error.hpp"

namespace hearsay {

/// The end of a request that had to ask the fleet. It is called once, during a later call into the node or at
/// the end of the one that made the request.
template <class T>
using Done = std::function<void(std::variant<T, Failure>)>;

}  // namespace hearsay
