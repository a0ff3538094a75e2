#pragma once

#include <algorithm>

#include "core/time.hpp"

namespace hearsay {

/// Waits that double up to a cap.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next() {
    const Duration wait = next_;
    next_ = std::min(longest_, next_ * 2);
    return wait;
  }

  void reset() { next_ = first_; }
  void skip_to_longest() { next_ = longest_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace hearsay
