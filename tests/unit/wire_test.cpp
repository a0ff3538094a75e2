#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/random.hpp"
#include "protocols/stream.hpp"
#include "wire/codec.hpp"
#include "wire/seal.hpp"

namespace hearsay::wire {
namespace {

using namespace std::string_literals;

constexpr NodeId kAlice{1};
constexpr NodeId kBob{2};
constexpr Header kHeader{.sender = kAlice, .incarnation = 3, .boot = 4, .counter = 5};

std::string sealed(const Sealer& sealer, std::string_view payload) {
  std::string datagram = Sealer::blank(payload.size()).append(payload);
  sealer.seal(datagram, kHeader, kBob);
  return datagram;
}

std::optional<Message> decode_message(std::string_view bytes) { return take_message(bytes); }

std::optional<Rejection> rejection(const Sealer& sealer, const std::string& datagram, NodeId self = kBob) {
  Sealer::Room room{};
  const auto outcome = sealer.open(datagram, self, room);
  return outcome.index() == 0 ? std::nullopt : std::optional(std::get<Rejection>(outcome));
}

TEST(Codec, WritesProtocolBuffers) {
  // Field 1 is the varint 150, field 2 is left out, and field 5 is two bytes.
  EXPECT_EQ(encode(Frame{.incarnation = 150, .segment = "hi"}), "\x08\x96\x01\x2a\x02hi"s);
  EXPECT_EQ(decode<Frame>("\x78\x01\x08\x07"s).value().incarnation, 7U) << "an unknown field is skipped";
}

TEST(Codec, KeepsEveryDoubleExactly) {
  for (const double value : {0.0, 1.0, -1.0, 0.5, 0.1, 2097151.0, 2097152.0, 1e300, -1e-300, 1e9 + 0.1}) {
    EXPECT_EQ(decode<Sums>(encode(Sums{.excess = value})).value().excess, value);
  }
}

TEST(Codec, RefusesValuesThatAreNotValid) {
  EXPECT_EQ(decode<Sums>(encode(Sums{.excess = NAN})), std::nullopt);
  EXPECT_EQ(decode<Sums>(encode(Sums{.weight = -1})), std::nullopt);
  EXPECT_FALSE(decode<Sync>("\x08\x09"s)) << "an enum past its last";
  EXPECT_FALSE(decode<Frame>("\x0d\x01\x02\x03\x04"s)) << "the wrong wire type";
  EXPECT_FALSE(decode<RegressionSummary>("\x08\x05"s)) << "rows with no factor";
}

TEST(Codec, DamagedMessagesAreRefusedOrReadAsValidOnes) {
  RegressionSummary regression(2);
  regression.add(std::vector{0.1, 0.2, 0.3, 1.5, 2.5, 4.1});
  const std::string whole = encode_message(Reply{.nodes = 3, .answer = FitQuery::Answer{1, regression}});
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(decode_message(whole.substr(0, size)));
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    std::string bytes = whole;
    bytes[random.below(bytes.size())] = static_cast<char>(random());
    if (const auto message = decode_message(bytes)) {
      EXPECT_TRUE(decode_message(encode_message(*message)));
    }
  }
}

TEST(Seal, HidesThePayloadAndOpensOnlyForItsRecipientWithItsKey) {
  const Sealer sealer(std::array{Key::generate()});
  const std::string datagram = sealed(sealer, "a secret payload");
  EXPECT_THAT(datagram, testing::Not(testing::HasSubstr("secret")));
  Sealer::Room room{};
  const auto opened = std::get<Opened>(sealer.open(datagram, kBob, room));
  EXPECT_EQ(opened.payload, "a secret payload");
  EXPECT_EQ(opened.header.counter, 5U);
  EXPECT_EQ(rejection(sealer, datagram, NodeId{9}), Rejection::kMisaddressed);
  EXPECT_EQ(rejection(Sealer({}), datagram), Rejection::kWrongKey);
  EXPECT_EQ(rejection(sealer, sealed(Sealer({}), "x")), Rejection::kWrongKey);
  EXPECT_EQ(rejection(sealer, "\x02"s + datagram.substr(1)), Rejection::kUnknownVersion);
}

TEST(Seal, RefusesEveryChangedBit) {
  const Sealer sealer(std::array{Key::generate()});
  const std::string datagram = sealed(sealer, "payload");
  for (std::size_t bit = 0; bit < 8 * datagram.size(); ++bit) {
    std::string changed = datagram;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_TRUE(rejection(sealer, changed)) << bit;
  }
}

TEST(Seal, KeysSurviveTheirTextForm) {
  const Key key = Key::generate();
  EXPECT_EQ(Key::from_text(key.to_text() + "\r\n").value().bytes, key.bytes);
  EXPECT_FALSE(Key::from_text(key.to_text().substr(4)));
  EXPECT_FALSE(Key::from_text("not a key"));
}

TEST(Stream, DeliversEachMessageOnceAndInOrderThroughLossAndReordering) {
  Random random(3);
  Outbox outbox;
  Inbox inbox;
  std::vector<std::string> sent;
  std::vector<std::string> received;
  for (int i = 0; i < 300; ++i) {
    sent.emplace_back(random.below(random.chance(0.1) ? 40000 : 200), static_cast<char>(i));
    outbox.push(sent.back(), Purpose::kQuery);
  }
  while (!outbox.empty()) {
    while (outbox.cut(1 + random.below(1100), {}) != nullptr) continue;
    const auto& flying = outbox.unacknowledged();
    const auto& segment =
        *std::next(flying.begin(), static_cast<std::ptrdiff_t>(random.below(flying.size())));
    std::ranges::move(inbox.accept(segment.sequence, segment.bytes).value(), std::back_inserter(received));
    if (random.chance(0.2)) outbox.acknowledge(inbox.received());
  }
  EXPECT_TRUE(received == sent);
}

TEST(Stream, RefusesAMessagePastTheLimitFromItsLengthAlone) {
  EXPECT_FALSE(Inbox().accept(1, "\xff\xff\xff\x7f"));
  EXPECT_FALSE(Inbox().accept(1, "\xff\xff\xff\xff\xff"));
}

}  // namespace
}  // namespace hearsay::wire
