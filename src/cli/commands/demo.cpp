#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "cli/local_fleet.hpp"
#include "cli/output.hpp"
#include "experiments/grid_data.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kAgents = 8;
constexpr std::size_t kRowsPerAgent = 330;
constexpr std::size_t kMostBatches = 12;
constexpr std::size_t kGeneratedBatches = 7;
constexpr const char* kWatch = "/v1/watches/demo";
constexpr const char* kDefaultRule = "r2(grid, co2_tph ~ demand_mw + wind_mw) < 0.6";

// A signal handler can reach nothing else.
volatile std::sig_atomic_t interrupted = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

struct Data {
  std::string header;
  std::vector<std::string> lines;
};

Data load(const Arguments& arguments, const Rule& rule) {
  const std::string generated = sim::grid_like_csv(kGeneratedBatches * kAgents * kRowsPerAgent);
  TableOptions options;
  for (const Term& term : rule.sources.front().terms) options.wanted.push_back(term.column);
  Table table(arguments.has("--data") ? Input::open(arguments.text("--data"))
                                      : Input::of(generated, "the generated data"),
              options);
  for (const std::string& column : options.wanted) {
    if (!table.has(column)) throw InputError(table.lacks(column) + ". Give a --rule that suits it");
  }
  Data data;
  append_csv_row(data.header, std::vector<std::string_view>(table.columns().begin(), table.columns().end()));
  while (data.lines.size() < kMostBatches * kAgents * kRowsPerAgent && table.next())
    append_csv_row(data.lines.emplace_back(), table.cells());
  const std::size_t needed = kMostBatches * kAgents;
  if (data.lines.size() < needed) throw InputError(fmt::format("the demo needs at least {} rows", needed));
  return data;
}

class Demo {
 public:
  Demo(const Arguments& arguments, Json definition, const Rule& rule)
      : narrates_(!arguments.has("--json")),
        stays_(arguments.has("--stay")),
        definition_(std::move(definition)),
        rule_(rule),
        data_(load(arguments, rule)) {
    const std::size_t batches = arguments.has("--data") ? kMostBatches : kGeneratedBatches;
    window_ = data_.lines.size() / batches / kAgents;
    definition_["rows"] = window_;
    say(arguments.has("--data") ? fmt::format("Data: the first {} rows of {}.", data_.lines.size(),
                                              printable(arguments.text("--data")))
                                : "Data: generated, not measured. It imitates a power grid whose CO2 output "
                                  "follows demand and wind,\n"
                                  "      until its plants slowly change fuel.");
    result_ = {
        {"data", arguments.text("--data", "generated")}, {"rule", definition_["rule"]}, {"agents", kAgents}};
  }

  Json run() {
    for (std::size_t agent = 1; agent <= kAgents; ++agent) fleet_.add_agent(fmt::format("plant-{}", agent));
    const auto everyone_counted = [](const Json& list) { return list.at("coverage").at("nodes") == kAgents; };
    if (!await([&] { return count_agents(everyone_counted) == kAgents; }, 20s))
      throw Failure("the agents did not find each other");
    say(fmt::format("{} agent processes are up on loopback, encrypted, with no server.", kAgents));
    result_["page"] = fleet_.agents().front().origin() + "/";
    say(fmt::format("Each has a web page, such as {}{}", plain(result_, "page"),
                    stays_ ? "" : " (--stay keeps them up)"));
    std::ignore = any().request("PUT", kWatch, dump(definition_));
    say(fmt::format("Watching {} over each agent's last {} rows, with automatic refit.\n",
                    plain(definition_, "rule"), window_));

    for (std::size_t batch = 0; (batch + 1) * window_ * kAgents <= data_.lines.size(); ++batch) play(batch);
    account();
    if (stays_) stay();
    return result_;
  }

 private:
  void say(const std::string& line) const {
    if (narrates_) fmt::print("{}\n", line);
    std::ignore = std::fflush(stdout);
  }

  void note(std::size_t batch, const std::string& event, const Json& watch, const std::string& words) {
    result_["events"].push_back({{"batch", batch + 1}, {"event", event}, {"value", watch.at("value")}});
    const std::string value =
        watch.at("value").is_null() ? "-" : fmt::format("{:.3f}", watch.value("value", 0.0));
    say(fmt::format("batch {:>2}  {} {:>6}  {:<9}  {}", batch + 1, rule_.kind, value, event, words));
  }

  // A different agent each time, since any will do.
  const Client& any() { return fleet_.agents()[turn_++ % kAgents]; }

  template <class Holds>
  [[nodiscard]] std::size_t count_agents(Holds holds) const {
    return std::ranges::count_if(fleet_.agents(),
                                 [&](const Client& agent) { return holds(agent.get("/v1/watches")); });
  }

  template <class Condition>
  static bool await(Condition condition, Duration limit) {
    for (const auto deadline = Clock::now() + limit; !condition(); std::this_thread::sleep_for(20ms)) {
      if (interrupted != 0) throw Failure("interrupted");
      if (Clock::now() > deadline) return false;
    }
    return true;
  }

  std::string await_state(const std::string& state) {
    const auto began = Clock::now();
    std::size_t count = 0;
    const auto shows = [&](const Json& list) { return list.at("watches").at(0).at("state") == state; };
    await([&] { return (count = count_agents(shows)) == kAgents; }, 5s);
    return fmt::format("{} of {} agents say {} after {:.1f} s", count, kAgents, state,
                       std::chrono::duration<double>(Clock::now() - began).count());
  }

  static std::string describe_model(const Json& watch) {
    return fmt::format("model {}: {}", plain(watch.at("model"), "version"),
                       plain(watch.at("model"), "coefficients"));
  }

  // The batches come round again, so the model goes on drifting and being refitted.
  void stay() {
    say(
        fmt::format("\nThe agents stay up, with new rows every 10 s, until Ctrl-C. Open {}, or try:\n"
                    "  hearsay watch show demo --agent {}",
                    plain(result_, "page"), fleet_.agents().front().origin()));
    const std::size_t batches = data_.lines.size() / window_ / kAgents;
    for (std::size_t tick = 1; interrupted == 0; ++tick) {
      std::this_thread::sleep_for(100ms);
      if (tick % 100 == 0 && interrupted == 0) send((batches - 1 + (tick / 100)) % batches);
    }
  }

  void send(std::size_t batch) {
    for (std::size_t agent = 0; agent < kAgents; ++agent) {
      std::string body = data_.header;
      for (std::size_t row = 0; row < window_; ++row)
        body += data_.lines[(((batch * window_) + row) * kAgents) + agent];
      result_["row_bytes"] = result_.value("row_bytes", std::size_t{0}) + body.size();
      std::ignore = fleet_.agents()[agent].request(
          "POST", path_of("streams", rule_.sources.front().stream) + "/rows", body);
    }
  }

  void play(std::size_t batch) {
    send(batch);
    if (batch == 0) {
      const Json watch = any().request("POST", std::string(kWatch) + "/refit");
      note(batch, "fitted", watch, describe_model(watch));
    }
    const Json watch = any().get(kWatch);
    if (watch.at("verdict") != "breach") {
      const bool clear = watch.at("verdict") == "clear";
      note(batch, clear ? "ok" : "unknown", watch, clear ? await_state("ok") : plain(watch, "reason"));
      return;
    }
    note(batch, "ALERT", watch, await_state("firing"));
    // Lists come from each agent's memory, so waiting on them sends nothing between the agents.
    const auto resolved = [](const Json& list) { return list.at("watches").at(0).at("state") == "ok"; };
    await([&] { return count_agents(resolved) > 0; }, 3s);
    const Json refitted = any().get(kWatch);
    if (refitted.at("model") == watch.at("model")) {
      note(batch, "no refit", refitted, "no model passes the rule on these rows, so the old one stays");
      return;
    }
    note(batch, "refitted", refitted, describe_model(refitted));
    note(batch, "recovered", refitted, await_state("ok"));
  }

  void account() {
    std::map<std::string, double> bytes;
    for (const Client& agent : fleet_.agents()) {
      const Json status = agent.get("/v1/status");
      for (const auto& purpose : status.at("sent").items())
        bytes[purpose.key()] += purpose.value().value("bytes", 0.0);
    }
    result_["bytes"] = bytes;
    say(fmt::format("\nBytes that the {} agents sent each other, with headers:", kAgents));
    const auto line = [&](double amount, const char* what) {
      say(fmt::format("  {:>9}  {}", format_bytes(amount), what));
    };
    line(bytes["watch"] + bytes["alert"],
         "for the watch: reports, confirmations, alerts and automatic refits");
    line(bytes["liveness"] + bytes["ring"] + bytes["fingers"] + bytes["coordinates"] + bytes["tree"] +
             bytes["rules"],
         "to form the fleet and keep it up");
    line(bytes["query"], "to answer this demo's own questions");
    say(fmt::format("Sending the rows to a server would have taken {}.",
                    format_bytes(result_.value("row_bytes", 0.0))));
  }

  bool narrates_;
  bool stays_;
  Json definition_;
  const Rule& rule_;
  Data data_;
  std::size_t window_ = 0;
  std::size_t turn_ = 0;
  Json result_;
  LocalFleet fleet_;
};

Json run(const Arguments& arguments) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    std::ignore = std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  const Json definition{{"rule", arguments.text("--rule", kDefaultRule)},
                        {"for", "0s"},
                        {"refit", true},
                        {"refit_after", "1s"}};
  return Demo(arguments, definition, read_watch(definition).spec.compile()).run();
}

}  // namespace

Command demo_command() {
  return {
      .name = "demo",
      .help = "Run 8 agents on this machine, and see them notice a model drift and refit it",
      .options = {{"--stay", "", "Keep the agents and their web pages up until Ctrl-C",
                   Option::Kind::kSwitch},
                  {"--data", "FILE", "Use this file's rows in place of generated ones"},
                  {"--rule", "RULE",
                   fmt::format("A rule with a formula that suits the file (default: '{}')", kDefaultRule)}},
      .run = run,
      .show = [](const Json& /*result*/) {
        fmt::print("The agents have stopped. Next: docs/first-fleet.md\n");
      }};
}

}  // namespace hearsay::cli
