#include "agent/service_manager.hpp"

#include "agent/asio.hpp"

#include <boost/asio/local/datagram_protocol.hpp>
#include <cstdlib>

namespace hearsay {

void tell_service_manager(std::string_view news) {
  const char* given = std::getenv("NOTIFY_SOCKET");
  if (given == nullptr || *given == '\0') return;
  std::string path = given;
  if (path.front() == '@') path.front() = '\0';
  using Local = asio::local::datagram_protocol;
  asio::io_context loop;
  Local::socket socket(loop, Local());
  socket.non_blocking(true);
  ErrorCode unheard;
  socket.send_to(asio::buffer(news), Local::endpoint(path), 0, unheard);
}

}  // namespace hearsay
