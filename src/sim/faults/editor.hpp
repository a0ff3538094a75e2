#pragma once

#include <vector>

#include "sim/faults/random_watches.hpp"
#include "sim/faults/trial.hpp"

namespace hearsay::sim {

/// Changes a trial's rules, models, keys and members, and remembers what the fleet must not lose.
class Editor : Pinned {
 public:
  Editor(Arena& arena, RandomWatches& watches);

  void edit_watch(Host host, bool adds);
  void refit(Host host);
  /// A fleet with a key rotates it. One without retires members, which would rightly lose them a removed key.
  void administer(Host host);

  [[nodiscard]] Complaint check() const;

 private:
  struct Edit {
    Host host;
    std::string key;
    wire::Stamp stamp;
    Time made;
    Time confirmed = kNever;  ///< When the editor was told that most of the fleet has it.
    bool is_on_disk = true;
  };

  void change_keys(Node& node, Host host);
  void retire(Node& node, Host host);

  Arena& arena_;
  RandomWatches& watches_;
  std::vector<Edit> edits_;
  bool majorities_overlap_ = true;  // Lost disks and retirements can make two that share no memory.
};

}  // namespace hearsay::sim
