#include "agent/api/cache.hpp"

#include "core/limits.hpp"

namespace hearsay::api {
namespace {

constexpr std::size_t kMostBytes = 32 * limits::kMiB;
constexpr std::size_t kBytesPerEntry = limits::kKiB;

}  // namespace

void Cache::respond(const std::string& target, Duration oldest, http::Respond respond) {
  host_.defer([this, target, oldest, respond = std::move(respond)] {
    Entry& entry = entries_[target];
    if (const Duration age = clock_.now() - entry.came; age < oldest) {
      http::Response response = entry.response;
      response.headers["Age"] = std::to_string(age / 1s);
      respond(std::move(response));
      return;
    }
    entry.waiting.push_back(respond);
    if (entry.waiting.size() > 1) return;
    handle(host_, {.method = "GET", .target = target}, [this, target](http::Response response) {
      host_.defer([this, target, response = std::move(response)] { fill(target, response); });
    });
  });
}

void Cache::fill(const std::string& target, http::Response response) {
  make_room();
  Entry& entry = entries_.at(target);
  bytes_ += kBytesPerEntry + response.body.size();
  entry.response = std::move(response);
  entry.came = clock_.now();
  for (const http::Respond& waiter : std::exchange(entry.waiting, {})) waiter(entry.response);
}

// `bytes_` counts all that has been put in since the last sweep, so it is never too low.
void Cache::make_room() {
  if (bytes_ < kMostBytes) return;
  bytes_ = 0;
  std::erase_if(entries_, [this](const auto& entry) {
    const std::size_t size = kBytesPerEntry + entry.second.response.body.size();
    const bool stays = !entry.second.waiting.empty() || bytes_ + size < kMostBytes / 2;
    bytes_ += stays ? size : 0;
    return !stays;
  });
}

void Cache::get(const std::string& target, Duration oldest, std::function<void(const Json&)> done) {
  respond(target, oldest, [done = std::move(done)](const http::Response& response) {
    done(response.status == 200 ? parse_json(response.body, "an answer") : Json());
  });
}

}  // namespace hearsay::api
