#include "agent/api/api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/api/cache.hpp"
#include "agent/api/keys.hpp"
#include "agent/api/lifetimes.hpp"
#include "agent/api/otlp.hpp"
#include "agent/api/pages.hpp"
#include "agent/api/places.hpp"
#include "agent/api/prometheus.hpp"
#include "agent/api/streams.hpp"
#include "agent/api/upload.hpp"
#include "agent/api/views.hpp"
#include "json/watch_json.hpp"

namespace hearsay::api {
namespace {

Done<Edited> edited(const Call& call) {
  return call.reply.with<Edited>([name = call.name](const Edited& edit) { return view(name, edit); });
}

Done<WatchReport> reported(const Call& call) {
  return call.reply.with<WatchReport>([](const WatchReport& report) { return view(report); });
}

void add_watch(const Call& call) {
  if (call.request.body.size() > limits::kDefinitionBytes) {
    throw InputError(
        fmt::format("a watch's definition is at most {} KiB", limits::kDefinitionBytes / limits::kKiB));
  }
  const WatchDefinition definition = read_watch(parse_json(call.request.body, "the body"));
  call.node.desk().add(call.name, definition.spec, definition.model, edited(call));
}

void lookup(const Call& call) {
  if (!call.target.query.contains("key")) throw InputError("give the key to look up: /v1/lookup?key=KEY");
  const std::string key = call.target.one("key");
  Fleet& fleet = call.node.fleet();
  fleet.overlay.router.lookup(NodeId{bits(hash_of(key))},
                              [&fleet, key, reply = call.reply](const std::optional<Owner>& owner) {
                                owner ? reply(view(key, *owner, fleet.census.coverage()))
                                      : reply(Failure("the key's owner did not answer; try again"));
                              });
}

void list_events(const Call& call) {
  const std::string after = call.target.one("after");
  const std::uint64_t seen = after.empty() ? 0 : parse_whole(after, "after", 0, ~std::uint64_t{0});
  EventLog& log = call.host.events();
  // A client that is ahead of us was following an earlier run.
  const auto respond = [&log, seen = seen > log.last() ? 0 : seen, &host = call.host, reply = call.reply] {
    host.call([&](Node& /*node*/) { reply(Json{{"events", log.after(seen)}, {"last", log.last()}}); });
  };
  if (call.target.query.contains("wait") && seen == log.last()) {
    log.wait(respond);
  } else {
    call.host.after_commit(respond);
  }
}

void leave(const Call& call) {
  call.node.members().leave([&host = call.host, reply = call.reply] {
    reply(Json{{"name", host.config().node.name}, {"status", "left"}});
    host.stop();
  });
}

struct Route {
  std::string_view method;
  std::string_view path;  // "*" stands for a name.
  bool promises_storage;
  void (*serve)(const Call&);
};

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "/healthz", false, [](const Call& call) { call.reply(Json{{"status", "listening"}}); }},
    {"GET", "/metrics", false, get_agent_metrics},
    {"GET", "/metrics/fleet", false, get_fleet_metrics},
    {"GET", "/v1/status", false, [](const Call& call) { call.reply(status_view(call.node, call.host)); }},
    {"GET", "/v1/members", false,
     [](const Call& call) {
       call.node.members().list([reply = call.reply](const MemberList& list) { reply(view(list)); });
     }},
    {"POST", "/v1/members/*/retire", true,
     [](const Call& call) {
       call.node.members().retire(
           call.name, call.reply.with<wire::Member>([](const wire::Member& member) { return view(member); }));
     }},
    {"POST", "/v1/leave", false, leave},
    {"GET", "/v1/lookup", false, lookup},
    {"GET", "/v1/events", false, list_events},
    {"GET", "/v1/watches", false,
     [](const Call& call) {
       call.reply(view(call.node.desk().list(), call.node.fleet().census.coverage()));
     }},
    {"PUT", "/v1/watches/*", true, add_watch},
    {"GET", "/v1/watches/*", false,
     [](const Call& call) { call.node.desk().show(call.name, reported(call)); }},
    {"DELETE", "/v1/watches/*", true,
     [](const Call& call) { call.node.desk().remove(call.name, edited(call)); }},
    {"POST", "/v1/watches/*/refit", true,
     [](const Call& call) { call.node.desk().refit(call.name, reported(call)); }},
    {"POST", "/v1/streams/*/rows", false, upload_rows},
    {"POST", "/v1/metrics", false, export_metrics},
    {"GET", "/v1/streams", false, list_streams},
    {"GET", "/v1/streams/*/quantiles", false, get_quantiles},
    {"GET", "/v1/streams/*/histogram", false, get_histogram},
    {"GET", "/v1/lifetimes", false, get_lifetimes},
    {"GET", "/v1/rtt", false, get_round_trip},
    {"GET", "/v1/nearest", false, get_nearest},
    {"GET", "/v1/sites", false, get_sites},
    {"GET", "/v1/placement", false, get_placement},
    {"GET", "/v1/coordinates", false, get_coordinates},
    {"GET", "/v1/keys", false, list_keys},
    {"POST", "/v1/keys", true, install_key},
    {"POST", "/v1/keys/*/use", true, use_key},
    {"DELETE", "/v1/keys/*", true, remove_key},
});

void route(Host& host, http::Request& request, const http::Respond& respond) {
  const http::Target target = http::Target::parse(request.target);
  // Every route that takes a name has it third.
  constexpr std::size_t kNamePlace = 2;
  std::string pattern;
  for (std::size_t i = 0; i < target.path.size(); ++i)
    pattern += "/" + (i == kNamePlace ? "*" : target.path[i]);

  std::vector<std::string> methods;
  for (const Route& candidate : kRoutes) {
    if (candidate.path != pattern) continue;
    methods.emplace_back(candidate.method);
    if (candidate.method != (request.method == "HEAD" ? "GET" : request.method)) continue;
    host.call([&](Node& node) {
      const std::string name = target.path.size() > kNamePlace ? target.path[kNamePlace] : "";
      candidate.serve({host, node, request, target, name, Reply(host, respond, candidate.promises_storage)});
    });
    return;
  }
  if (methods.empty())
    throw NotFound(fmt::format("there is nothing at {}; the API is under /v1/", quote(request.target)));
  respond(http::error_response(405, fmt::format("{} takes {}", pattern, join(methods, " or "))));
}

}  // namespace

void handle(Host& host, http::Request request, const http::Respond& respond) {
  refuse_on_error(respond, [&] {
    if (host.is_stopping()) throw Failure("this agent is stopping");
    const bool reads = request.method == "GET" || request.method == "HEAD";
    if (auto file = reads ? static_file(request.target) : std::nullopt) {
      respond(std::move(*file));
    } else if (reads && request.header("cache-control") == "max-stale") {
      host.cache().respond(request.target, host.config().node.profile.table_check, respond);
    } else {
      route(host, request, respond);
    }
  });
}

}  // namespace hearsay::api
