#include "protocols/link.hpp"

#include <gtest/gtest.h>

#include "core/limits.hpp"

namespace hearsay {
namespace {

const Address kSomewhere{.ip = Ip("\1\2\3\4"), .port = 1};

// One end of a link, whose datagrams the test carries by hand.
class End final : public Context {
 public:
  End(NodeId id, std::uint32_t incarnation)
      : random_(bits(id) + incarnation), env_(id, {}, *this), link(env_, incarnation, wire::Key{}) {
    link.delivered.listen(
        [this](const wire::Contact& /*from*/, const wire::Message& /*message*/) { ++delivered; });
    link.session_ended.listen([this](NodeId /*peer*/) { ++sessions_ended; });
  }

  Time now() override { return {}; }
  Random& random() override { return random_; }
  void send(const Address& /*to*/, std::string datagram) override { sent_.push_back(std::move(datagram)); }
  void schedule(Time /*time*/) override {}
  void notify(const Event& /*event*/) override {}

  std::vector<std::string> flush() {
    link.flush();
    return std::exchange(sent_, {});
  }

  void receive(const std::vector<std::string>& datagrams) {
    for (const std::string& datagram : datagrams) link.receive(kSomewhere, datagram);
  }

 private:
  Random random_;
  std::vector<std::string> sent_;
  Env env_;

 public:
  Link link;
  int delivered = 0;
  int sessions_ended = 0;
};

class Linked : public testing::Test {
 protected:
  static constexpr NodeId kAlice{1};
  static constexpr NodeId kBob{2};

  Linked() {
    alice.link.post({.address = kSomewhere}, wire::Ping{});
    bob.receive(alice.flush());
    alice.receive(bob.flush());
  }

  End alice{kAlice, 1};
  End bob{kBob, 1};
};

TEST_F(Linked, PacksMessagesTogetherAndSplitsLongOnes) {
  for (int i = 0; i < 20; ++i) alice.link.send(kBob, wire::View{7});
  const auto packed = alice.flush();
  EXPECT_EQ(packed.size(), 1U);
  alice.link.send(kBob, wire::Introduction{.name = std::string(10000, 'x')});
  alice.link.post({kBob, 1, kSomewhere}, wire::Found{.name = std::string(200, 'x')});
  const auto parts = alice.flush();
  for (const std::string& part : parts) EXPECT_LE(part.size(), limits::kDatagramBytes);
  bob.receive(parts);
  bob.receive(packed);
  EXPECT_EQ(bob.delivered, 22);
}

TEST_F(Linked, AReplayedDatagramDeliversNothingEvenAfterARestart) {
  alice.link.post({kBob, 1, kSomewhere}, wire::Obituary{});
  alice.link.send(kBob, wire::View{7});
  const auto recorded = alice.flush();
  bob.receive(recorded);
  bob.receive(recorded);
  EXPECT_EQ(bob.delivered, 2);
  EXPECT_EQ(bob.link.traffic().rejected.at(static_cast<std::size_t>(wire::Rejection::kReplayed)), 1U);

  End restarted(kBob, 2);
  restarted.receive(recorded);
  EXPECT_EQ(restarted.delivered, 0);
}

TEST_F(Linked, TheOtherEndLearnsThatASessionWasAbandoned) {
  alice.link.send(kBob, wire::View{1});
  bob.receive(alice.flush());
  alice.link.send(kBob, wire::View{2});
  bob.link.reset(kAlice);
  const int ended = alice.sessions_ended;
  bob.receive(alice.flush());
  alice.receive(bob.flush());
  EXPECT_EQ(bob.delivered, 1);
  EXPECT_EQ(alice.sessions_ended, ended + 1);
  alice.link.send(kBob, wire::View{3});
  bob.receive(alice.flush());
  EXPECT_EQ(bob.delivered, 2);
}

}  // namespace
}  // namespace hearsay
