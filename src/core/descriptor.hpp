#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace hearsay {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

inline std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace hearsay
