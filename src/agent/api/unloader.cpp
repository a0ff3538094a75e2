#include "agent/api/unloader.hpp"

#include "agent/api/call.hpp"

namespace hearsay::api {
namespace {

constexpr Duration kStepTime = 2ms;

}  // namespace

void Unloader::unload(http::Request request, Parse parse, http::Respond respond) {
  Lane& lane = lanes_[request.body.size() > limits::kSmallBodyBytes ? 1 : 0];
  lane.uploads.push_back({std::move(request), std::move(parse), std::move(respond)});
  if (lane.uploads.size() == 1) start(lane);
}

void Unloader::start(Lane& lane) {
  lane.parsing = std::async(std::launch::async, [this, &lane, &upload = lane.uploads.front()] {
    try {
      upload.step = upload.parse(std::exchange(upload.request, {}));
    } catch (...) {
      upload.step = [error = std::current_exception()](Node&, std::size_t) -> std::optional<http::Response> {
        std::rethrow_exception(error);
      };
    }
    host_.defer([this, &lane] { advance(lane); });
  });
}

void Unloader::advance(Lane& lane) {
  Upload& upload = lane.uploads.front();
  std::optional<http::Response> response;
  refuse_on_error([&](http::Response refusal) { response = std::move(refusal); },
                  [&] {
                    if (host_.is_stopping()) throw Failure("this agent is stopping");
                    const auto began = std::chrono::steady_clock::now();
                    host_.call([&](Node& node) { response = upload.step(node, upload.stride); });
                    // What a row costs depends on the watches that read it.
                    const bool was_quick = std::chrono::steady_clock::now() - began < kStepTime;
                    upload.stride = was_quick ? upload.stride * 2 : (upload.stride + 1) / 2;
                  });
  if (!response) {
    host_.defer([this, &lane] { advance(lane); });
    return;
  }
  upload.respond(std::move(*response));
  lane.uploads.pop_front();
  if (!lane.uploads.empty()) start(lane);
}

}  // namespace hearsay::api
