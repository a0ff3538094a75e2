#pragma once

#include <map>
#include <set>
#include <string>

#include "node/watch/announcer.hpp"
#include "node/watch/fitter.hpp"
#include "node/watch/sweeper.hpp"

namespace hearsay {

struct RunningWatch {
  RunningWatch(Fleet& fleet, const wire::Entry& entry, WatchRecord record, Rule rule)
      : watch(fleet, entry, std::move(record), std::move(rule)),
        board(fleet, watch),
        announcer(fleet, watch, board),
        fitter(fleet, watch, board),
        sweeper(watch.spec().by.empty() ? nullptr : std::make_unique<Sweeper>(fleet, watch, board)) {}

  /// What the root does unasked.
  void review() {
    announcer.review_soon();
    fitter.review();
    if (sweeper) sweeper->review();
  }

  Watch watch;
  Board board;
  Announcer announcer;
  Fitter fitter;
  std::unique_ptr<Sweeper> sweeper;
};

/// The columns that one watch reads from a stream, by `column_key`.
struct StreamReader {
  std::string watch;
  std::vector<std::string> numbers;
  std::vector<std::string> labels;
};

/// Keeps a running watch for each one in the registry, and routes rows and messages to them.
class WatchSet : Pinned {
 public:
  explicit WatchSet(Fleet& fleet);

  /// Says what became of each row. Throws InputError if a column has the wrong length.
  std::vector<RowFate> feed(std::string_view stream, const Rows& rows);
  [[nodiscard]] std::vector<StreamReader> readers_of(std::string_view stream) const;

  void on(const wire::Contact& from, const wire::WatchNews& news);
  [[nodiscard]] wire::WatchQuery::Answer answer(const wire::WatchQuery& query) const;
  [[nodiscard]] wire::FitQuery::Answer answer(const wire::FitQuery& query) const;

  [[nodiscard]] const std::map<std::string, RunningWatch, std::less<>>& running() const { return running_; }
  /// Watches in the registry that this version cannot run, each with the cause.
  [[nodiscard]] const std::map<std::string, std::string, std::less<>>& unreadable() const {
    return unreadable_;
  }

  Signal<> redefined;  ///< `readers_of` may have changed.

 private:
  struct Reader {
    Watch* watch;
    std::size_t source;
  };

  void load(const wire::Entry& entry, bool is_news);
  /// `change` is what to tell the user of a new definition, if anything.
  void define(const std::string& name, const wire::Entry& entry, const char* change);
  void load_floor(RunningWatch& running);
  void reset_edge(NodeId peer);
  [[nodiscard]] Watch* tagged(std::uint64_t tag) const;

  Fleet& fleet_;
  std::map<std::string, RunningWatch, std::less<>> running_;
  std::map<std::string, std::string, std::less<>> unreadable_;
  std::map<std::uint64_t, Watch*> by_tag_;
  std::multimap<std::string, Reader, std::less<>> by_stream_;
};

}  // namespace hearsay
