#include <algorithm>
#include <cmath>

#include "hearsay/node.hpp"
#include "node/node.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

NodeConfig config_of(const EmbeddedNode::Settings& settings) {
  const auto key = wire::Key::from_text(settings.key);
  if (!key && !settings.key.empty()) throw InputError("the key is not one that 'hearsay keygen' prints");
  return {.name = settings.name,
          .labels = {settings.labels.begin(), settings.labels.end()},
          .address = Address::of_inbox(settings.endpoint),
          .key = key,
          .profile = profile_named(settings.profile),
          .must_join = !settings.seeds.empty()};
}

Saved saved_in(const std::string& state) {
  const auto saved = wire::decode<Saved>(state);
  if (!saved || (saved->id == NodeId{} && !state.empty())) throw InputError("the node's state is damaged");
  return *saved;
}

template <class Report, class T, class Read>
Done<Report> answering(const EmbeddedNode::Answer<T>& answer, Read read) {
  return [answer, read](const Outcome<Report>& outcome) {
    const Report* report = nullptr;
    try {
      report = &value_of(outcome);
    } catch (const std::runtime_error& error) {
      answer({}, {}, error.what());
      return;
    }
    answer(read(*report), {report->coverage.nodes, report->coverage.expected}, "");
  };
}

}  // namespace

class EmbeddedNode::Driver final : public Context {
 public:
  Driver(const Settings& settings, Callbacks callbacks)
      : callbacks_(std::move(callbacks)), node_(config_of(settings), saved_in(settings.state), *this) {}

  Time now() override { return Time(callbacks_.now()); }
  Random& random() override { return random_; }
  void send(const Address& to, std::string datagram) override {
    outgoing_.emplace_back(to, std::move(datagram));
  }
  void schedule(Time time) override { wake_at_ = time; }
  void notify(const Event& event) override { events_.push_back(event); }

  void call(const std::function<void(Node&)>& action) {
    node_.call(*this, [&] { action(node_); });
    commit();
  }

  void ingest(const std::string& stream, Rows rows) {
    check_name(stream, "a stream's name");
    for (auto& [column, numbers] : rows.numbers)
      std::ranges::replace_if(
          numbers, [](double number) { return std::abs(number) > limits::kMagnitude; }, kMissing);
    for (const auto& [label, texts] : rows.labels) {
      for (const std::string& text : texts) check_name(text, "a label's value");
    }
    call([&](Node& node) { node.intake().ingest(stream, rows); });
  }

  void wake() {
    wake_at_ = kNever;
    node_.wake(*this);
    commit();
  }

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] Time wake_at() const { return wake_at_; }

 private:
  void commit() {
    if (const auto saved = callbacks_.store ? node_.take_unsaved() : std::nullopt)
      callbacks_.store(wire::encode(*saved));
    for (const auto& [to, datagram] : std::exchange(outgoing_, {})) {
      if (to.is_inbox()) callbacks_.send(to.inbox(), datagram);
    }
    for (const Event& event : std::exchange(events_, {})) {
      if (event.kind == Event::Kind::kFatal) throw Failure(event.detail);
      if (event.kind == Event::Kind::kState && callbacks_.on_state)
        callbacks_.on_state(event.subject, event.group.value_or(""), event.state);
    }
  }

  Callbacks callbacks_;
  Random random_{fresh_seed()};
  Time wake_at_ = kNever;
  std::vector<std::pair<Address, std::string>> outgoing_;
  std::vector<Event> events_;
  Node node_;
};

EmbeddedNode::EmbeddedNode(const Settings& settings, Callbacks callbacks) {
  if (!callbacks.now || !callbacks.send) throw InputError("a node needs the callbacks `now` and `send`");
  driver_ = std::make_unique<Driver>(settings, std::move(callbacks));
  std::vector<Address> seeds(settings.seeds.size());
  std::ranges::transform(settings.seeds, seeds.begin(), Address::of_inbox);
  driver_->call([&](Node& node) { node.fleet().overlay.seeds.set(seeds); });
}

EmbeddedNode::~EmbeddedNode() = default;

void EmbeddedNode::receive(Endpoint from, std::string_view datagram) {
  driver_->call([&](Node& node) { node.fleet().overlay.link.receive(Address::of_inbox(from), datagram); });
}

void EmbeddedNode::wake() { driver_->wake(); }

EmbeddedNode::Instant EmbeddedNode::next_wake() const { return driver_->wake_at().time_since_epoch(); }

void EmbeddedNode::add_row(const std::string& stream, const std::map<std::string, double>& numbers,
                           const std::map<std::string, std::string>& labels) {
  Rows rows{.size = 1};
  for (const auto& [column, number] : numbers) rows.numbers[column_key(column)] = {number};
  for (const auto& [label, text] : labels) rows.labels[column_key(label)] = {text};
  driver_->ingest(stream, std::move(rows));
}

void EmbeddedNode::add_rows(const std::string& stream,
                            const std::map<std::string, std::vector<double>>& numbers,
                            const std::map<std::string, std::vector<std::string>>& labels) {
  Rows rows;
  for (const auto& [column, values] : numbers) rows.size = (rows.numbers[column_key(column)] = values).size();
  for (const auto& [label, texts] : labels) rows.size = (rows.labels[column_key(label)] = texts).size();
  driver_->ingest(stream, std::move(rows));
}

void EmbeddedNode::add_watch(const std::string& name, const Watch& watch) {
  const WatchSpec spec{.rule = watch.rule,
                       .rows = watch.rows,
                       .window = watch.window,
                       .pending_for = watch.pending_for,
                       .by = watch.by,
                       .refit = watch.refit,
                       .refit_after = watch.refit ? WatchSpec::kDefaultRefitAfter : 0s};
  driver_->call(
      [&](Node& node) { node.desk().add(name, spec, std::nullopt, [](const auto& /*spread*/) {}); });
}

void EmbeddedNode::remove_watch(const std::string& name) {
  driver_->call([&](Node& node) { node.desk().remove(name, [](const auto& /*spread*/) {}); });
}

std::string EmbeddedNode::state(const std::string& watch) const {
  const auto& running = driver_->node().watches().running();
  const auto found = running.find(watch);
  return std::string(
      to_string(found == running.end() ? State::kUnknown : found->second.board.status().state));
}

void EmbeddedNode::value(const std::string& watch, const Answer<std::optional<double>>& answer) {
  driver_->call([&](Node& node) {
    node.desk().show(watch, answering<WatchReport>(answer, [](const WatchReport& report) {
                       return report.overall.judgement.value;
                     }));
  });
}

void EmbeddedNode::values(const std::string& stream, const std::string& column, std::chrono::seconds window,
                          const Answer<ExponentialHistogram>& answer) {
  driver_->call([&](Node& node) {
    node.streams().collect(
        {.stream = stream, .column = column_key(column), .window = window},
        answering<QuantileReport>(answer, [](const QuantileReport& report) { return report.overall(); }));
  });
}

EmbeddedNode::Reach EmbeddedNode::reach() const {
  const Coverage coverage = driver_->node().fleet().census.coverage();
  return {coverage.nodes, coverage.expected};
}

}  // namespace hearsay
