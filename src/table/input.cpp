#include "table/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <poll.h>

#include <filesystem>
#include <memory>

#define ZLIB_CONST
#include <zlib.h>

#include "core/descriptor.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

constexpr unsigned kPieceBytes = 64 * limits::kKiB;

// zlib's own gzread waits for a full buffer, which would hold back the rows of a slow pipe.
class Unzipper {
 public:
  explicit Unzipper(std::string description) : description_(std::move(description)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&zip_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  Unzipper(const Unzipper&) = delete;
  Unzipper& operator=(const Unzipper&) = delete;
  ~Unzipper() { inflateEnd(&zip_); }

  /// The next piece, or nothing at the end. Bytes that do not start as gzip pass through.
  std::string_view read(const std::function<std::string_view()>& read_raw) {
    while (true) {
      if (zip_.avail_in == 0) {
        const std::string_view piece = read_raw();
        if (!zipped_) zipped_ = piece.starts_with('\x1f');
        if (!*zipped_ || (piece.empty() && at_end_of_zip_)) return piece;
        const void* zipped = piece.data();
        zip_.next_in = static_cast<const Bytef*>(zipped);
        zip_.avail_in = static_cast<uInt>(piece.size());
      }
      if (const std::string_view piece = unzip(); !piece.empty()) return piece;
    }
  }

  [[nodiscard]] bool has_input() const { return zip_.avail_in > 0; }

 private:
  std::string_view unzip() {
    // Files joined with cat are a valid gzip file.
    if (at_end_of_zip_) inflateReset(&zip_);
    text_.resize(kPieceBytes);
    void* room = text_.data();
    zip_.next_out = static_cast<Bytef*>(room);
    zip_.avail_out = kPieceBytes;
    const int status = inflate(&zip_, Z_NO_FLUSH);
    at_end_of_zip_ = status == Z_STREAM_END;
    if (status != Z_OK && !at_end_of_zip_) {
      throw InputError(fmt::format("cannot read {}: its gzip data is damaged or cut short", description_));
    }
    return std::string_view(text_).substr(0, kPieceBytes - zip_.avail_out);
  }

  std::string description_;
  std::string text_;
  z_stream zip_{};
  std::optional<bool> zipped_;
  bool at_end_of_zip_ = false;
};

std::string read_to_end(const std::function<std::string_view()>& read, std::string_view name,
                        std::size_t most_bytes) {
  std::string text;
  for (auto piece = read(); !piece.empty(); piece = read()) {
    text += piece;
    if (text.size() > most_bytes)
      throw TooLarge(fmt::format("{} is larger than {} MiB", name, most_bytes / limits::kMiB));
  }
  return text;
}

class Decoder {
 public:
  Decoder(Input input, const std::string& encoding)
      : input_(std::move(input)), encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (std::bit_cast<std::intptr_t>(converter_) == -1)
      throw InputError(fmt::format("unknown encoding {}; 'iconv -l' lists them", quote(encoding)));
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(converter_); }

  std::string_view read() {
    for (text_.clear(); text_.empty();) {
      const std::string_view piece = input_.read();
      if (piece.empty() && raw_.empty()) break;
      raw_ += piece;
      text_.resize(4 * raw_.size());
      char* from = raw_.data();
      char* to = text_.data();
      std::size_t unread = raw_.size();
      std::size_t room = text_.size();
      // A character may go on in the next piece.
      if (iconv(converter_, &from, &unread, &to, &room) == SIZE_MAX && (errno == EILSEQ || piece.empty()))
        throw InputError(fmt::format("{} is not in the encoding {}", input_.name, quote(encoding_)));
      raw_.erase(0, raw_.size() - unread);
      text_.resize(text_.size() - room);
    }
    return text_;
  }

 private:
  Input input_;
  std::string encoding_;
  iconv_t converter_;
  std::string raw_;
  std::string text_;
};

class File {
 public:
  File(const std::string& path, std::string description)
      : description_(std::move(description)),
        file_(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_.is_open())
      throw InputError(fmt::format("cannot open {}: {}", description_, last_system_error()));
    std::error_code no_size;
    if (const auto size = std::filesystem::file_size(path, no_size); !no_size) size_ = size;
  }

  std::string_view read() {
    return unzipper_.read([this] { return read_raw(); });
  }

  [[nodiscard]] bool ready(Duration patience) const {
    pollfd request{.fd = file_.number(), .events = POLLIN};
    return unzipper_.has_input() || poll(&request, 1, static_cast<int>(patience / 1ms)) != 0;
  }

  [[nodiscard]] std::optional<double> progress() const {
    return size_ == 0 ? std::nullopt
                      : std::optional(static_cast<double>(offset_) / static_cast<double>(size_));
  }

 private:
  std::string_view read_raw() {
    const ssize_t count = ::read(file_.number(), raw_.data(), raw_.size());
    if (count < 0) throw InputError(fmt::format("cannot read {}: {}", description_, last_system_error()));
    offset_ += count;
    return std::string_view(raw_).substr(0, count);
  }

  std::string description_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::string raw_ = std::string(kPieceBytes, '\0');
  Unzipper unzipper_{description_};
};

}  // namespace

Input Input::open(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : printable(path);
  const auto file = std::make_shared<File>(path, name);
  return {.name = name,
          .read = [file] { return file->read(); },
          .ready = [file](Duration patience) { return file->ready(patience); },
          .progress = [file] { return file->progress(); }};
}

Input Input::of(std::string_view bytes, std::string name) {
  return {.name = std::move(name),
          .read =
              [bytes]() mutable {
                const std::string_view piece = bytes.substr(0, kPieceBytes);
                bytes.remove_prefix(piece.size());
                return piece;
              },
          .ready = [](Duration /*patience*/) { return true; },
          .progress = [] { return std::nullopt; }};
}

Input Input::decoded(const std::string& encoding) const {
  Input text = *this;
  text.read = [decoder = std::make_shared<Decoder>(*this, encoding)] { return decoder->read(); };
  return text;
}

std::string read_whole_file(const std::string& path, std::string_view what, std::size_t most_bytes) {
  const std::string name = fmt::format("{} {}", what, printable(path));
  File file(path, name);
  return read_to_end([&] { return file.read(); }, name, most_bytes);
}

std::string unzip(std::string_view bytes, const std::string& name, std::size_t most_bytes) {
  Unzipper unzipper(name);
  const Input zipped = Input::of(bytes, name);
  return read_to_end([&] { return unzipper.read(zipped.read); }, name + ", once unzipped,", most_bytes);
}

}  // namespace hearsay
