#pragma once

#include <memory>
#include <string>

namespace boost::asio::ssl {
class context;
}

namespace hearsay::http {

using Tls = std::shared_ptr<boost::asio::ssl::context>;

// These throw InputError, naming the file.
Tls tls_for_server(const std::string& certificate_file, const std::string& key_file);
/// Trusts the authorities in the file or, with none, the system's.
Tls tls_for_client(const std::string& authority_file);

}  // namespace hearsay::http
