#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace hearsay::ingest {

/// One message of OTLP, in either of its encodings. Fields that are not asked for are ignored.
/// Everything here throws InputError for a field of the wrong type, or damaged bytes.
class OtlpMessage {
 public:
  struct Field {
    std::uint32_t number;
    std::string_view name;
  };
  using Visitor = std::function<void(const OtlpMessage&)>;
  enum class Packing : std::uint8_t { kVarint, kFixed };

  static void open_protobuf(std::string_view bytes, const Visitor& visit);
  static void open_json(std::string_view text, const Visitor& visit);

  OtlpMessage() = default;
  OtlpMessage(const OtlpMessage&) = delete;
  OtlpMessage& operator=(const OtlpMessage&) = delete;
  virtual ~OtlpMessage() = default;

  /// Visits a nested message, or each of a list of them.
  virtual void each(Field field, const Visitor& visit) const = 0;
  [[nodiscard]] virtual std::optional<std::string_view> text(Field field) const = 0;
  [[nodiscard]] virtual std::optional<double> real(Field field) const = 0;
  /// A bool, an enum, or a 64-bit integer, signed or not.
  [[nodiscard]] virtual std::optional<std::uint64_t> whole(Field field) const = 0;
  [[nodiscard]] virtual std::int32_t sint32(Field field) const = 0;
  [[nodiscard]] virtual std::vector<double> reals(Field field) const = 0;
  [[nodiscard]] virtual std::vector<std::uint64_t> wholes(Field field, Packing packing) const = 0;
};

}  // namespace hearsay::ingest
