#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <type_traits>

namespace hearsay {

/// A lambda that captures at most so many pointers. A node has some eighty, and std::function is twice the
/// size.
template <std::size_t Pointers, class... Arguments>
class SmallFunction {
 public:
  SmallFunction() = default;

  template <class Lambda>
    requires std::is_trivially_copyable_v<Lambda> && (sizeof(Lambda) <= Pointers * sizeof(void*))
  explicit SmallFunction(const Lambda& lambda)
      : call_([](const Captures& captures, Arguments... arguments) {
          std::array<std::byte, sizeof(Lambda)> bytes{};
          std::memcpy(bytes.data(), captures.data(), bytes.size());
          std::bit_cast<Lambda>(bytes)(arguments...);
        }) {
    std::memcpy(captures_.data(), &lambda, sizeof lambda);
  }

  /// The lambda runs as a copy, so it may destroy this.
  void operator()(Arguments... arguments) const { call_(captures_, arguments...); }
  explicit operator bool() const { return call_ != nullptr; }

 private:
  using Captures = std::array<std::byte, Pointers * sizeof(void*)>;

  void (*call_)(const Captures&, Arguments...) = nullptr;
  Captures captures_{};
};

/// How a protocol tells those built on it. Listeners live as long as the node, and run in the order given.
template <class... Arguments>
class Signal {
 public:
  /// The listener may capture one pointer or reference.
  template <class Lambda>
  void listen(const Lambda& listener) {
    Signal* last = this;
    while (last->next_) last = last->next_.get();
    if (last->listener_) last = (last->next_ = std::make_unique<Signal>()).get();
    last->listener_ = SmallFunction<1, Arguments...>(listener);
  }

  void operator()(Arguments... arguments) const {
    for (const Signal* link = this; link != nullptr && link->listener_; link = link->next_.get())
      link->listener_(arguments...);
  }

 private:
  SmallFunction<1, Arguments...> listener_;
  std::unique_ptr<Signal> next_;
};

}  // namespace hearsay
