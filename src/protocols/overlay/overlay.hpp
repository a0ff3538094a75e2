#pragma once

#include <optional>
#include <vector>

#include "protocols/overlay/fingers.hpp"
#include "protocols/overlay/seeds.hpp"
#include "protocols/overlay/tree.hpp"
#include "protocols/overlay/twins.hpp"

namespace hearsay {

/// The protocols that turn datagrams into a tree of live nodes. Each is built on those above it.
struct Overlay : Pinned {
  struct Settings {
    Peer self;
    std::optional<wire::Key> key;
    std::vector<Peer> remembered;
    std::span<const Acquaintance> acquaintances;
    bool declines_children = false;
    bool must_join = false;
    bool discovers = true;
  };

  Overlay(Env& environment, const Settings& settings)
      : env(environment),
        link(env, settings.self.contact.incarnation, settings.key),
        peers(env, link, settings.self, settings.declines_children, settings.remembered),
        detector(env, link, peers),
        twins(env, link),
        ring(env, link, peers, detector, settings.discovers),
        router(env, link, peers, ring),
        fingers(env, link, peers, ring, router),
        tree(env, link, peers, detector, ring),
        seeds(env, link, peers, tree, twins, settings.must_join) {
    if (settings.acquaintances.empty()) return;
    peers.assume(settings.acquaintances);
    ring.assume();
    fingers.assume();
  }

  Env& env;
  Link link;
  Peers peers;
  Detector detector;
  Twins twins;
  Ring ring;
  Router router;
  Fingers fingers;
  Tree tree;
  Seeds seeds;
};

}  // namespace hearsay
