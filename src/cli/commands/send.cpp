#include <fmt/core.h>

#include <future>
#include <set>

#include "agent/http/message.hpp"
#include "cli/client.hpp"
#include "cli/output.hpp"
#include "hearsay/error.hpp"

namespace hearsay::cli {
namespace {

constexpr std::size_t kBatchBytes = limits::kMiB;

// Posts a table as batches of plain CSV. Only the agent knows which columns its watches need as numbers.
class Sender {
 public:
  explicit Sender(const Arguments& arguments)
      : client_(arguments), target_(path_of("streams", arguments.text("STREAM")) + "/rows?separator=,") {
    for (const std::string& label : arguments.all("--label-column"))
      target_ += "&label=" + http::escape(label);
    if (arguments.has("--weight-column"))
      target_ += "&weight=" + http::escape(arguments.text("--weight-column"));
    if (arguments.has("--decimal-comma")) target_ += "&decimal_comma";
    if (arguments.has("--decimal-point")) target_ += "&decimal_point";
  }

  void send(Input input, TableOptions options) {
    target_ += "&name=" + http::escape(input.name);
    // Rows from a pipe go out as soon as it falls silent.
    input.read = [this, read = input.read, ready = input.ready] {
      if (!ready(0s)) {
        if (rows_in_batch_ > 0) flush();
        await_reply();
      }
      return read();
    };
    try {
      Table table(std::move(input), std::move(options));
      send_rows(table);
    } catch (const std::runtime_error&) {
      const std::exception_ptr error = first_error();
      if (rows_sent_ > 0)
        warn(fmt::format("the first {} rows were sent before this error, so do not send those again",
                         rows_sent_));
      std::rethrow_exception(error);
    }
    if (rows_sent_ > accepted_)
      warn(fmt::format("skipped {} of {} for lack of a value", rows_sent_ - accepted_,
                       count_of(rows_sent_, "row")));
  }

  [[nodiscard]] Json result() const { return {{"accepted", accepted_}, {"skipped", rows_sent_ - accepted_}}; }

 private:
  // That of the batch in flight, if it has one, since its rows came earlier.
  std::exception_ptr first_error() {
    try {
      await_reply();
    } catch (const std::runtime_error&) {
      return std::current_exception();
    }
    return std::current_exception();
  }

  void send_rows(Table& table) {
    Progress progress("sending");
    start_batches(table);
    while (table.next()) {
      if (table.columns().size() != width_) start_batches(table);
      append_csv_row(batch_, table.cells());
      ++rows_in_batch_;
      if (batch_.size() < kBatchBytes) continue;
      flush();
      progress.update(table.input().progress(), count_of(rows_sent_, "row"));
    }
    if (rows_in_batch_ > 0 || rows_sent_ + rows_in_flight_ == 0) flush();
    await_reply();
    if (!table.remark().empty()) warn(table.remark());
  }

  void start_batches(const Table& table) {
    if (rows_in_batch_ > 0) flush();
    width_ = table.columns().size();
    header_.clear();
    append_csv_row(header_, std::vector<std::string_view>(table.columns().begin(), table.columns().end()));
    batch_ = header_;
  }

  // The next batch is read while the agent takes this one.
  void flush() {
    await_reply();
    rows_in_flight_ = std::exchange(rows_in_batch_, 0);
    reply_ =
        std::async(std::launch::async, &Client::request, &client_, "POST",
                   fmt::format("{}&first_row={}", target_, rows_sent_ + 1), std::exchange(batch_, header_));
  }

  void await_reply() {
    if (!reply_.valid()) return;
    const Json reply = reply_.get();
    rows_sent_ += rows_in_flight_;
    accepted_ += reply.value("accepted", std::uint64_t{0});
    for (const Json& warning : reply.at("warnings")) {
      // What follows the colon names a row, which differs in each batch.
      const std::string text = plain(warning);
      if (warned_.insert(text.substr(0, text.find(':'))).second) warn(text);
    }
  }

  Client client_;
  std::string target_;
  std::string header_;
  std::string batch_;
  std::size_t width_ = 0;
  std::uint64_t rows_in_batch_ = 0;
  std::uint64_t rows_sent_ = 0;
  std::uint64_t accepted_ = 0;
  std::set<std::string> warned_;
  std::uint64_t rows_in_flight_ = 0;
  std::future<Json> reply_;
};

Json run(const Arguments& arguments) {
  Sender sender(arguments);
  sender.send(Input::open(arguments.text("FILE")), read_table_options(arguments));
  return sender.result();
}

void show(const Json& result) {
  fmt::print("{} accepted, {} skipped\n", count_of(result.value("accepted", std::uint64_t{0}), "row"),
             plain(result, "skipped"));
}

}  // namespace

Command send_command() {
  const Options own{
      {"STREAM", "", "The stream's name, as rules spell it", Option::Kind::kRequired},
      file_option(),
      {"--label-column", "COLUMN", "Take this column as a label; may be repeated", Option::Kind::kMany}};
  return {.name = "send",
          .help = "Give rows to a stream at one agent",
          .options = own + table_options() + Client::options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
