#include "agent/api/keys.hpp"

#include "agent/api/views.hpp"

namespace hearsay::api {
namespace {

Done<KeyReport> reported(const Call& call) {
  return call.reply.with<KeyReport>([](const KeyReport& report) {
    Json keys = Json::array();
    for (const wire::Key& key : report.ring.keys)
      keys.push_back({{"id", key.fingerprint()}, {"in_use", keys.empty()}});
    return Json{{"keys", keys}, {"coverage", view(report.coverage)}};
  });
}

}  // namespace

void list_keys(const Call& call) { call.node.keys().list(reported(call)); }

void install_key(const Call& call) {
  const auto key = wire::Key::from_text(call.request.body);
  if (!key) throw InputError("the body is not a key as 'hearsay keygen' prints it");
  call.node.keys().install(*key, reported(call));
}

void use_key(const Call& call) { call.node.keys().use(call.name, reported(call)); }

void remove_key(const Call& call) {
  call.target.expect_only({"force"});
  const bool by_force = call.target.query.contains("force") &&
                        parse_choice(call.target.one("force"), "force", {"false", "true"}) == 1;
  call.node.keys().remove(call.name, by_force, reported(call));
}

}  // namespace hearsay::api
