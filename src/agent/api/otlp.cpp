#include "agent/api/otlp.hpp"

#include <fmt/core.h>

#include "hearsay/error.hpp"
#include "json/json.hpp"
#include "wire/codec.hpp"

namespace hearsay::api {
namespace {

constexpr const char* kProtobuf = "application/x-protobuf";

// Both PartialSuccess and google.rpc.Status are a number and a message.
using Remark = std::pair<std::uint64_t, std::string>;

struct ExportResponse {
  std::optional<Remark> partial_success;
  static auto fields(auto& self) { return std::tie(self.partial_success); }
};

http::Response refusal(unsigned status, const std::string& message, bool in_json) {
  constexpr std::uint64_t kInvalidArgument = 3;
  if (in_json) return {status, dump({{"code", kInvalidArgument}, {"message", message}})};
  return {status, wire::encode(Remark(kInvalidArgument, message)), kProtobuf};
}

http::Response success(const ingest::Tallies& tallies, bool in_json) {
  std::uint64_t rejected = 0;
  std::vector<std::string> reasons;
  for (const auto& [reason, count] : tallies.rejected) {
    rejected += count;
    reasons.push_back(fmt::format("{} ({})", reason, count));
  }
  ExportResponse response;
  Json json = Json::object();
  if (rejected > 0) {
    response.partial_success.emplace(rejected, "rejected: " + join(reasons));
    json["partialSuccess"] = {{"rejectedDataPoints", std::to_string(rejected)},
                              {"errorMessage", response.partial_success->second}};
  }
  return in_json ? http::Response{.body = dump(json)}
                 : http::Response{200, wire::encode(response), kProtobuf};
}

Unloader::Step refuse(http::Response refusal) {
  return [refusal = std::move(refusal)](Node& /*node*/, std::size_t /*most*/) { return refusal; };
}

Unloader::Step parse(http::Request request, ingest::OtlpReceiver& receiver) {
  const std::string declared = request.header("content-type");
  const std::string type = column_key(declared.substr(0, declared.find(';')));
  const bool in_json = type != column_key(kProtobuf);
  if (in_json && type != "application/json")
    return refuse(refusal(
        415, fmt::format("OTLP is {} or application/json, not {}", kProtobuf, quote(declared)), true));
  ingest::Export parsed;
  try {
    const auto open = in_json ? ingest::OtlpMessage::open_json : ingest::OtlpMessage::open_protobuf;
    open(std::move(request).plain_body(),
         [&](const ingest::OtlpMessage& message) { parsed.points = read_points(message); });
  } catch (const TooLarge& error) {
    return refuse(refusal(413, error.what(), in_json));
  } catch (const InputError& error) {
    return refuse(refusal(400, error.what(), in_json));
  }
  return [&receiver, in_json, parsed = std::move(parsed)](Node& node, std::size_t most) mutable {
    const bool is_done = receiver.receive(parsed, most, node.fleet().env.now(), node.intake());
    return is_done ? std::optional(success(parsed.tallies, in_json)) : std::nullopt;
  };
}

}  // namespace

void export_metrics(const Call& call) {
  call.unload(
      [&receiver = call.host.otlp()](http::Request request) { return parse(std::move(request), receiver); });
}

}  // namespace hearsay::api
