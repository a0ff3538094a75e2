#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "node/node.hpp"
#include "table/input.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

class StoredFormat : public testing::TestWithParam<std::string> {
 protected:
  static std::string read(const std::string& path) {
    return read_whole_file(GetParam() + "/" + path, "a fixture");
  }

  static Distribution sketch(const std::string& name) {
    ExponentialHistogram opened;
    EXPECT_TRUE(opened.merge_encoded(read("sketches/" + name))) << name;
    return opened.distribution();
  }

  template <class T>
  static bool loses_nothing(std::string_view bytes) {
    const auto value = wire::decode<T>(bytes);
    return value && wire::encode(*value) == bytes;
  }
};

TEST_P(StoredFormat, SketchesHaveTheirValues) {
  EXPECT_TRUE(sketch("empty").empty());
  EXPECT_EQ(sketch("one-value").quantile(0.99).value, 800);

  const Distribution even = sketch("one-to-a-thousand");
  EXPECT_EQ(std::tuple(even.weight(), even.min(), even.max()), std::tuple(1000, 1, 1000));
  for (int rank = 1; rank <= 1000; ++rank)
    EXPECT_NEAR(even.quantile(rank / 1000.0).value, rank, rank / 100.0);

  const Distribution weighted = sketch("signs-and-weights");
  EXPECT_EQ(std::tuple(weighted.weight(), weighted.min(), weighted.max()), std::tuple(3e9 + 2, -50, 1e30));
  EXPECT_NEAR(weighted.quantile(2e-10).value, -2, 0.02);
  EXPECT_EQ(weighted.quantile(5e-10).value, 0);
  EXPECT_NEAR(weighted.quantile(0.5).value, 7, 0.07);

  const Distribution ranges = sketch("ranges");
  EXPECT_EQ(std::tuple(ranges.weight(), ranges.quantile(0.5).low, ranges.quantile(0.5).high),
            std::tuple(9, 100, 250));
  EXPECT_TRUE(std::isinf(ranges.quantile(0.9).high));
}

TEST_P(StoredFormat, EveryFieldOfTheStateIsRead) {
  const std::string file = read("state/state");
  const std::string body = file.substr(file.find('\n') + 1);
  ASSERT_TRUE(loses_nothing<Saved>(body));
  int checked = 0;
  for (const Saved saved = wire::decode<Saved>(body).value(); const wire::Entry& entry : saved.entries) {
    if (!entry.key.starts_with(kWatchPrefix) || entry.value.empty()) continue;
    const bool is_state = Registry::split(entry.key).second.has_value();
    EXPECT_TRUE(is_state ? loses_nothing<Announcement>(entry.value) : loses_nothing<WatchRecord>(entry.value))
        << entry.key;
    ++checked;
  }
  EXPECT_EQ(checked, 7);
}

std::vector<std::string> versions() {
  std::vector<std::string> folders;
  for (const auto& entry : std::filesystem::directory_iterator(HEARSAY_FIXTURES)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  return folders;
}

INSTANTIATE_TEST_SUITE_P(, StoredFormat, testing::ValuesIn(versions()));

}  // namespace
}  // namespace hearsay
