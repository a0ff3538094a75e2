#include "ingest/otlp_message.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <bit>
#include <charconv>
#include <protozero/pbf_reader.hpp>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay::ingest {
namespace {

[[noreturn]] void wrong_type(OtlpMessage::Field field) {
  throw InputError(fmt::format("the OTLP field {} has the wrong type", field.name));
}

class ProtobufMessage final : public OtlpMessage {
 public:
  explicit ProtobufMessage(protozero::data_view bytes) : bytes_(bytes) {}

  void each(Field field, const Visitor& visit) const override {
    for (Reader in(bytes_); in.next(field.number);) visit(ProtobufMessage(view_of(in, field)));
  }

  [[nodiscard]] std::optional<std::string_view> text(Field field) const override {
    std::optional<std::string_view> last;
    for (Reader in(bytes_); in.next(field.number);) {
      const protozero::data_view view = view_of(in, field);
      last.emplace(view.data(), view.size());
    }
    return last;
  }

  [[nodiscard]] std::optional<double> real(Field field) const override {
    const auto bits = whole(field);
    return bits ? std::optional(std::bit_cast<double>(*bits)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint64_t> whole(Field field) const override {
    std::optional<std::uint64_t> last;
    for (Reader in(bytes_); in.next(field.number);) last = number_of(in, field);
    return last;
  }

  [[nodiscard]] std::int32_t sint32(Field field) const override {
    return protozero::decode_zigzag32(static_cast<std::uint32_t>(whole(field).value_or(0)));
  }

  [[nodiscard]] std::vector<double> reals(Field field) const override {
    std::vector<double> all;
    for (const std::uint64_t bits : wholes(field, Packing::kFixed))
      all.push_back(std::bit_cast<double>(bits));
    return all;
  }

  [[nodiscard]] std::vector<std::uint64_t> wholes(Field field, Packing packing) const override {
    std::vector<std::uint64_t> all;
    for (Reader in(bytes_); in.next(field.number);) {
      if (in.wire_type() != WireType::length_delimited) {
        all.push_back(number_of(in, field));
      } else if (packing == Packing::kVarint) {
        for (const std::uint64_t number : in.get_packed_uint64()) all.push_back(number);
      } else {
        if (Reader(in).get_view().size() % sizeof(std::uint64_t) != 0) wrong_type(field);
        for (const std::uint64_t number : in.get_packed_fixed64()) all.push_back(number);
      }
    }
    return all;
  }

 private:
  using Reader = protozero::pbf_reader;
  using WireType = protozero::pbf_wire_type;

  static protozero::data_view view_of(Reader& in, Field field) {
    if (in.wire_type() != WireType::length_delimited) wrong_type(field);
    return in.get_view();
  }

  static std::uint64_t number_of(Reader& in, Field field) {
    if (in.wire_type() == WireType::varint) return in.get_uint64();
    if (in.wire_type() != WireType::fixed64) wrong_type(field);
    return in.get_fixed64();
  }

  protozero::data_view bytes_;
};

class JsonMessage final : public OtlpMessage {
 public:
  explicit JsonMessage(simdjson::dom::object object) : object_(object) {}

  void each(Field field, const Visitor& visit) const override {
    for (const Element element : elements(field)) {
      if (!element.is_object()) wrong_type(field);
      visit(JsonMessage(element.get_object().value_unsafe()));
    }
  }

  [[nodiscard]] std::optional<std::string_view> text(Field field) const override {
    const auto element = find(field);
    if (element && !element->is_string()) wrong_type(field);
    return element ? std::optional(element->get_string().value_unsafe()) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> real(Field field) const override {
    const auto element = find(field);
    return element ? std::optional(number_of<double>(*element, field)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint64_t> whole(Field field) const override {
    const auto element = find(field);
    if (!element) return std::nullopt;
    if (element->is_bool()) return element->get_bool().value_unsafe() ? 1 : 0;
    const bool is_signed = element->is_int64() ||
                           (element->is_string() && element->get_string().value_unsafe().starts_with('-'));
    return is_signed ? number_of<std::int64_t>(*element, field) : number_of<std::uint64_t>(*element, field);
  }

  [[nodiscard]] std::int32_t sint32(Field field) const override {
    return static_cast<std::int32_t>(whole(field).value_or(0));
  }

  [[nodiscard]] std::vector<double> reals(Field field) const override { return numbers<double>(field); }
  [[nodiscard]] std::vector<std::uint64_t> wholes(Field field, Packing /*packing*/) const override {
    return numbers<std::uint64_t>(field);
  }

 private:
  using Element = simdjson::dom::element;

  // Any number may come as a string, and "NaN" and "Infinity" must.
  template <class Number>
  static Number number_of(Element element, Field field) {
    Number number{};
    if (element.is_string()) {
      const std::string_view digits = element.get_string().value_unsafe();
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
      if (error != std::errc{} || end != digits.end()) wrong_type(field);
    } else if (element.get(number) != simdjson::SUCCESS) {
      wrong_type(field);
    }
    return number;
  }

  template <class Number>
  [[nodiscard]] std::vector<Number> numbers(Field field) const {
    std::vector<Number> all;
    for (const Element element : elements(field)) all.push_back(number_of<Number>(element, field));
    return all;
  }

  [[nodiscard]] std::optional<Element> find(Field field) const {
    Element element;
    const bool found = object_.at_key(field.name).get(element) == simdjson::SUCCESS;
    return found && !element.is_null() ? std::optional(element) : std::nullopt;
  }

  [[nodiscard]] std::vector<Element> elements(Field field) const {
    const auto element = find(field);
    if (!element) return {};
    if (!element->is_array()) return {*element};
    std::vector<Element> all;
    for (const Element member : simdjson::dom::array(element->get_array().value_unsafe()))
      all.push_back(member);
    return all;
  }

  simdjson::dom::object object_;
};

}  // namespace

void OtlpMessage::open_protobuf(std::string_view bytes, const Visitor& visit) {
  try {
    visit(ProtobufMessage({bytes.data(), bytes.size()}));
  } catch (const protozero::exception& error) {
    throw InputError(fmt::format("the body is not OTLP in Protocol Buffers: {}", error.what()));
  }
}

void OtlpMessage::open_json(std::string_view text, const Visitor& visit) {
  simdjson::dom::parser parser;
  if (parser.allocate(text.size(), limits::kJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  simdjson::dom::object object;
  if (const auto error = parser.parse(text.data(), text.size()).get(object); error != simdjson::SUCCESS) {
    throw InputError(fmt::format("the body is not a JSON object nested at most {} deep: {}",
                                 limits::kJsonDepth, simdjson::error_message(error)));
  }
  visit(JsonMessage(object));
}

}  // namespace hearsay::ingest
