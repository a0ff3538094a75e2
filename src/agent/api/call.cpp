#include "agent/api/call.hpp"

namespace hearsay::api {

void refuse_on_error(const http::Respond& respond, const std::function<void()>& work) {
  try {
    work();
  } catch (const NotFound& error) {
    respond(http::error_response(404, error.what()));
  } catch (const TooLarge& error) {
    respond(http::error_response(413, error.what()));
  } catch (const InputError& error) {
    respond(http::error_response(400, error.what()));
  } catch (const Failure& error) {
    respond(http::error_response(503, error.what()));
  } catch (const std::bad_alloc&) {
    respond(http::error_response(503, "this agent is short of memory"));
  }
}

void Reply::send(http::Response response) const {
  host_->after_commit([*this, response = std::move(response)] {
    const std::string& trouble = host_->storage_error();
    respond_(promises_storage_ && !trouble.empty()
                 ? http::error_response(
                       507, "the change is in force, but this agent would forget it in a restart: " + trouble)
                 : response);
  });
}

}  // namespace hearsay::api
