#pragma once

#include <string_view>

namespace hearsay {

/// Tells systemd a line such as "READY=1", if it is listening.
void tell_service_manager(std::string_view news);

}  // namespace hearsay
