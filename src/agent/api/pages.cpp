#include "agent/api/pages.hpp"

#include <array>

namespace hearsay::api {
namespace {

struct File {
  std::string_view path;
  const char* type;
  std::string_view bytes;
};

constexpr auto kFiles = std::to_array<File>({
    {
        "/",
        "text/html; charset=utf-8",
#include "page.html.inc"
    },
    {
        "/page.css",
        "text/css; charset=utf-8",
#include "page.css.inc"
    },
    {
        "/page.js",
        "text/javascript; charset=utf-8",
#include "page.js.inc"
    },
    {
        "/chart.js",
        "text/javascript; charset=utf-8",
#include "chart.min.js.inc"
    },
    {
        "/openapi.yaml",
        "application/yaml",
#include "openapi.yaml.inc"
    },
});

}  // namespace

std::optional<http::Response> static_file(std::string_view target) {
  for (const File& file : kFiles) {
    if (file.path != target.substr(0, target.find('?'))) continue;
    return http::Response{
        .body = std::string(file.bytes),
        .content_type = file.type,
        .headers = {{"Content-Security-Policy",
                     "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
                     "frame-ancestors 'none'"}}};
  }
  return std::nullopt;
}

}  // namespace hearsay::api
