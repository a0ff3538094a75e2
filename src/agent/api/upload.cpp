#include "agent/api/upload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "table/other_columns.hpp"

namespace hearsay::api {
namespace {

Table open_body(const std::vector<StreamReader>& readers, const http::Target& target, std::string_view body) {
  TableOptions options{
      .separator = parse_separator(target.one("separator")),
      .decimal = decimal_mark(target.query.contains("decimal_comma"), target.query.contains("decimal_point")),
      .encoding = target.one("encoding")};
  if (const std::string row = target.one("first_row"); !row.empty())
    options.first_row = parse_whole(row, "first_row", 1, 1ULL << 60U);
  for (const StreamReader& reader : readers)
    std::ranges::copy(reader.numbers, std::back_inserter(options.wanted));
  const std::string name = printable(target.one("name"));
  return {Input::of(body, name.empty() ? "the body" : name), std::move(options)};
}

// The columns that must be right, or the upload is refused.
Selection select_columns(const Table& table, const std::vector<StreamReader>& readers,
                         const http::Target& target, std::vector<std::string>& warnings) {
  Selection selection{.labels = target.all("label"), .weight = target.one("weight")};
  for (const std::string& label : selection.labels) check_name(column_key(label), "a label");
  if (selection.labels.size() > limits::kSeriesLabels)
    throw InputError(fmt::format("rows have at most {} labels", limits::kSeriesLabels));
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
  return selection;
}

struct Parsed {
  std::string stream;
  Rows rows;
  std::map<std::string, std::string> unreadable;
  std::vector<std::string> warnings;
  Ingested ingested;

  std::optional<http::Response> operator()(Node& node, std::size_t most) {
    const std::size_t first = ingested.accepted + ingested.skipped;
    const std::size_t end = std::min(rows.size, first + most);
    const Ingested more = node.intake().ingest(stream, rows.take(std::views::iota(first, end)));
    ingested = {ingested.accepted + more.accepted, ingested.skipped + more.skipped};
    if (end < rows.size) return std::nullopt;
    for (const auto& [column, cause] : unreadable) {
      warnings.push_back(fmt::format("the column {} is left out of quantiles: {}", quote(column), cause));
      node.intake().store().note_loss(cause, stream, column);
    }
    return http::Response{
        .body =
            dump({{"accepted", ingested.accepted}, {"skipped", ingested.skipped}, {"warnings", warnings}})};
  }
};

Parsed parse(const std::string& stream, const std::vector<StreamReader>& readers, const http::Target& target,
             std::string_view body) {
  Table table = open_body(readers, target, body);
  std::vector<std::string> warnings;
  const Selection selection = select_columns(table, readers, target, warnings);

  OtherColumns others(table, selection);
  const std::size_t most_rows = limits::kBodyCells / std::max<std::size_t>(1, table.cells_for(selection));
  Rows rows = table.read(selection, most_rows, [&] { others.read_row(); });
  if (rows.size == most_rows && table.next())
    throw TooLarge(fmt::format("one request takes at most {} of these rows; send them in parts", most_rows));
  others.move_to(rows);
  if (rows.numbers.empty() && readers.empty() && rows.size > 0) {
    if (!others.unreadable().empty()) throw InputError(others.unreadable().begin()->second);
    warnings.push_back(fmt::format("these rows have no column of numbers, and no watch counts the stream {}",
                                   quote(stream)));
  }
  if (!table.remark().empty()) warnings.push_back(table.remark());
  return {stream, std::move(rows), others.unreadable(), std::move(warnings)};
}

}  // namespace

void upload_rows(const Call& call) {
  check_name(call.name, "a stream's name");
  call.target.expect_only(
      {"weight", "label", "separator", "decimal_comma", "decimal_point", "encoding", "name", "first_row"});
  call.unload([stream = call.name, readers = call.node.watches().readers_of(call.name),
               target = call.target](http::Request request) {
    return parse(stream, readers, target, std::move(request).plain_body());
  });
}

}  // namespace hearsay::api
