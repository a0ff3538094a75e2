#pragma once

#include <stdexcept>

namespace hearsay {

/// The caller's input is at fault. The message names the cause and what to do. Commands exit with 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input names a watch or a node that does not exist.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

/// The input is past a limit on size.
class TooLarge : public InputError {
 public:
  using InputError::InputError;
};

/// Good input that could not be acted on, such as a port in use. Commands exit with 1.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hearsay
