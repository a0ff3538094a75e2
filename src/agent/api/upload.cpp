#include "agent/api/upload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hearsay/error.hpp"
#include "table/table.hpp"

namespace hearsay::api {
namespace {

// Rows are held as numbers until the whole body has been read, and a short row can name many empty columns.
constexpr std::size_t kMostCells = 16'000'000;

Table open_body(const std::vector<StreamReader>& readers, const http::Target& target,
                const http::Request& request) {
  if (const std::string coding = request.header("content-encoding");
      !coding.empty() && coding != "identity") {
    throw InputError(fmt::format("the body's encoding is {}; send it uncompressed", quote(coding)));
  }
  TableOptions options{.separator = parse_separator(target.one("separator")),
                       .decimal_comma = target.query.contains("decimal_comma")};
  if (const std::string row = target.one("first_row"); !row.empty())
    options.first_row = parse_whole(row, "first_row", 1, 1ULL << 60U);
  for (const StreamReader& reader : readers)
    std::ranges::copy(reader.numbers, std::back_inserter(options.wanted));
  const std::string name = printable(target.one("name"));
  return {Input::of(request.body, name.empty() ? "the body" : name), std::move(options)};
}

}  // namespace

Json upload_rows(WatchSet& watches, const std::string& stream, const http::Target& target,
                 const http::Request& request) {
  check_name(stream, "a stream's name");
  const std::vector<StreamReader> readers = watches.readers_of(stream);
  Table table = open_body(readers, target, request);

  Selection selection{.labels = target.all("label"), .weight = target.one("weight")};
  std::vector<std::string> warnings;
  const auto has = [&](const std::string& column) { return table.has(column); };
  for (const StreamReader& reader : readers) {
    std::ranges::copy_if(reader.numbers, std::back_inserter(selection.numbers), has);
    std::ranges::copy_if(reader.labels, std::back_inserter(selection.labels), has);
    if (const auto lacked = std::ranges::find_if_not(reader.numbers, has); lacked != reader.numbers.end()) {
      warnings.push_back(
          fmt::format("the watch {} cannot use these rows: {}", quote(reader.watch), table.lacks(*lacked)));
    }
  }
  if (!readers.empty() && warnings.size() == readers.size()) throw InputError(warnings.front());
  if (readers.empty()) {
    warnings.push_back(
        fmt::format("no watch reads the stream {} yet, and a watch sees only rows that arrive after "
                    "it is added",
                    quote(stream)));
  }

  const std::size_t most_rows = kMostCells / std::max<std::size_t>(1, table.cells_for(selection));
  const Rows rows = table.read(selection, most_rows);
  if (rows.size == most_rows && table.next()) {
    throw InputError(
        fmt::format("one request takes at most {} of these rows; send them in parts", most_rows));
  }
  const Ingested ingested = watches.ingest(stream, rows);
  return {{"accepted", ingested.accepted}, {"skipped", ingested.skipped}, {"warnings", warnings}};
}

}  // namespace hearsay::api
