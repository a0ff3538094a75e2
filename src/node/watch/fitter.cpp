#include "node/watch/fitter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hearsay/error.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

constexpr Duration kLongestWait = 15min;
// A new model must cut the squared error by this share, or its coefficients have barely changed.
constexpr double kWorthwhileGain = 0.01;

}  // namespace

Model fit_model(const Fleet& fleet, const Watch& watch, const FitResult& result, Model::Origin origin) {
  const Formula& formula = watch.rule().formula.value();
  const RegressionSummary& rows = result.answer.regression;
  Coverage coverage = fleet.census.coverage_of(result, 0);
  coverage.nodes = result.answer.nodes;
  if (!coverage.is_majority()) {
    throw Failure(
        fmt::format("only {} of {} nodes answered, and a fit needs more than half; bring the others back, "
                    "or retire them",
                    coverage.nodes, coverage.expected));
  }
  if (rows.rows() <= formula.coefficients() || rows.features() != formula.features.size()) {
    throw Failure(
        fmt::format("the stream {2} has {0} in the watch's window, and this formula needs at least {1}",
                    count_of(rows.rows(), "row"), formula.coefficients() + 1,
                    quote(watch.rule().sources.front().stream)));
  }
  Fit fit = rows.fit(formula.intercept);
  if (!fit.r2)
    throw Failure(fmt::format("{} is constant, so there is nothing to fit", quote(formula.target.name())));
  Model model{.version = watch.model() == nullptr ? 1 : watch.model()->version + 1,
              .origin = origin,
              .linear = std::move(fit.model),
              .dropped = std::move(fit.dropped),
              .r2 = fit.r2,
              .rows = rows.rows(),
              .target = rows.target()};
  if (!model.suits(formula)) throw Failure("the coefficients are too large to use; rescale the columns");
  return model;
}

void install_model(Fleet& fleet, const Watch& watch, const Model& model) {
  WatchRecord record = watch.record();
  if (record.models.size() >= WatchRecord::kModelsKept) record.models.erase(record.models.begin());
  record.models.push_back(model);
  wire::Stamp stamp = watch.stamp();
  // If a person and the root fit the same version at once, the person's wins.
  stamp.minor = (std::uint64_t{model.version} * 2) + (model.origin == Model::Origin::kByHand ? 1 : 0);
  stamp.writer = fleet.env.self();
  fleet.registry.write({.key = watch.key(), .stamp = stamp, .value = wire::encode(record)},
                       wire::Purpose::kAlert);
}

Fitter::Fitter(Fleet& fleet, Watch& watch, Board& board)
    : fleet_(fleet),
      watch_(watch),
      board_(board),
      wait_(2 * fleet.env.profile().bucket, kLongestWait),
      timer_(fleet.env, [this] { collect(); }) {
  watch.changed.listen([this] { review(); });
}

bool Fitter::wanted() const {
  if (!fleet_.leads() || !fleet_.census.coverage().is_majority()) return false;
  if (watch_.lacks_model()) return watch_.ready_to_fit();
  return watch_.spec().refit && std::ranges::any_of(watch_.verdicts(), [this](const auto& entry) {
           return entry.second == Verdict::kBreach && board_.announced(entry.first).state == State::kFiring;
         });
}

void Fitter::review() {
  if (!wanted()) {
    timer_.cancel();
    if (not_before_ != kLongAgo && board_.status().state == State::kOk) {
      wait_.reset();
      not_before_ = kLongAgo;
    }
  } else if (!collecting_) {
    // Nodes seldom fill their windows at the same moment, so the first fit waits for stragglers.
    const Duration wait = watch_.lacks_model() ? 2 * fleet_.env.profile().bucket : watch_.spec().refit_after;
    timer_.no_later_than(std::max(not_before_, fleet_.env.now() + wait));
  }
}

void Fitter::collect() {
  if (!wanted()) return;
  collecting_ = true;
  fleet_.collect.ask(wire::FitQuery{watch_.tag()}, wire::Purpose::kAlert,
                     lifeline_.guard([this, tag = watch_.tag()](const FitResult& result) {
                       collecting_ = false;
                       not_before_ = fleet_.env.now() + wait_.next();
                       if (tag == watch_.tag() && wanted()) conclude(result);
                       review();
                     }));
}

void Fitter::conclude(const FitResult& result) {
  try {
    if (watch_.lacks_model()) {
      install_model(fleet_, watch_, fit_model(fleet_, watch_, result, Model::Origin::kFirstFit));
      return;
    }
    const Model model = fit_model(fleet_, watch_, result, Model::Origin::kAutomatic);
    const RegressionSummary& rows = result.answer.regression;
    const Tally best{.rows = rows.rows(), .values = rows.target(), .score = rows.squared_error(model.linear)};
    if (best.score > (1 - kWorthwhileGain) * rows.squared_error(watch_.model()->linear)) {
      throw Failure("the best fit is hardly better than the model in use");
    }
    // DReMo takes any fit that differs, and stops only once the coefficients barely change.
    if (watch_.spec().algorithm != Algorithm::kDremo && watch_.rule().statistic->breached(best)) {
      throw Failure(fmt::format("even the best fit, with r2 {:.3f}, breaks the rule", model.r2.value_or(0)));
    }
    install_model(fleet_, watch_, model);
  } catch (const Failure& why) {
    fleet_.env.notify({.kind = Event::Kind::kModel,
                       .subject = watch_.name(),
                       .state = "not_fitted",
                       .detail = fmt::format("{}; next try in {}", why.what(),
                                             format_duration(not_before_ - fleet_.env.now()))});
  }
}

}  // namespace hearsay
