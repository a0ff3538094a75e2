#if __has_include(<simgrid/s4u.hpp>)

#include <algorithm>
#include <simgrid/s4u.hpp>

#include "../lookups.hpp"
#include "protocols/overlay/routing_table.hpp"

// The same ring and routing as bench/lookups.cpp, with one SimGrid actor for each node. Messages are
// pointers, and the network model is SimGrid's cheapest.
namespace {

namespace s4u = simgrid::s4u;
using hearsay::NodeId;
using hearsay::RoutingTable;

struct Lookup {
  NodeId key;
  std::size_t origin;
  bool is_answer;
};

struct Ring {
  std::vector<NodeId> ids;
  std::vector<s4u::Mailbox*> mailboxes;
  hearsay::Random keys{2};
  std::uint64_t messages = 0;
  std::uint64_t answered = 0;
  double began = 0;

  [[nodiscard]] RoutingTable table_at(std::size_t place) const {
    const RoutingTable near = RoutingTable::of(ids[place], ids, {});
    std::vector<NodeId> fingers(near.finger_slots());
    for (std::size_t slot = 0; slot < fingers.size(); ++slot)
      fingers[slot] = RoutingTable::first_from(ids, near.finger_target(slot));
    return RoutingTable::of(ids[place], ids, fingers);
  }

  void serve(std::size_t place, std::size_t lookups) {
    const RoutingTable table = table_at(place);
    // Sends then start at once. Detached ones would be slower, since SimGrid keeps those in one list.
    mailboxes[place]->set_receiver(s4u::Actor::self());
    // By then every actor has started, so set-up is not timed.
    s4u::this_actor::sleep_for(1);
    if (began == 0) began = hearsay::bench::cpu_seconds();
    Lookup own{ids[place], place, true};
    for (Lookup* lookup = &own;; lookup = mailboxes[place]->get<Lookup>()) {
      if (lookup->is_answer) {
        answered += lookup->key == ids[place] ? 0 : 1;
        if (lookups-- == 0) continue;
        own = {NodeId{keys()}, place, false};
      }
      const auto hop = table.next_hop(lookup->key, {});
      lookup->is_answer = !hop;
      const std::size_t to = hop ? std::ranges::lower_bound(ids, *hop) - ids.begin() : lookup->origin;
      ++messages;
      mailboxes[to]->put(lookup, 100);
    }
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const std::size_t nodes = std::stoul(argv[1]);
  const std::size_t lookups = std::stoul(argv[2]);
  s4u::Engine engine(&argc, argv);
  s4u::NetZone* zone = s4u::create_empty_zone("ring");
  Ring ring;
  hearsay::Random random(1);
  std::vector<s4u::Host*> hosts;
  for (std::size_t place = 0; place < nodes; ++place) {
    ring.ids.push_back(NodeId{random() | 1U});
    ring.mailboxes.push_back(s4u::Mailbox::by_name(std::to_string(place)));
    hosts.push_back(zone->create_host(std::to_string(place), 1e9));
  }
  zone->seal();
  std::ranges::sort(ring.ids);
  for (std::size_t place = 0; place < nodes; ++place)
    s4u::Actor::create("node", hosts[place], [&ring, place, lookups] { ring.serve(place, lookups); });
  s4u::Actor::create("judge", hosts.front(), [&] {
    while (ring.answered < nodes * lookups) s4u::this_actor::sleep_for(10);
    hearsay::bench::report_lookups(ring.messages, ring.answered, hearsay::bench::cpu_seconds() - ring.began);
    std::ignore = std::fflush(stdout);
    std::_Exit(0);
  });
  engine.run();
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 1;
}

#endif
