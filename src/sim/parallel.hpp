#pragma once

#include <cstddef>
#include <functional>

namespace hearsay::sim {

/// Runs `task(0)` to `task(count - 1)` on every core, and throws what any of them threw.
/// Simulations share nothing, so their results do not depend on the order.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace hearsay::sim
