#pragma once

#include "agent/api/api.hpp"
#include "json/json.hpp"

/// The JSON of the API's answers, which is also what commands print with --json. Scripts rely on these
/// fields.
namespace hearsay {

/// A group as people read it.
std::string group_name(const std::string& group);
/// The worst nodes of a watch or a group as `view` gives it, on one line.
std::string describe_worst(const Json& reading);

Json view(const Coverage& coverage);
Json view(const Usage& usage);
Json view(const wire::Member& member);
Json view(const MemberList& list);
Json view(const std::string& key, const Owner& owner, const Coverage& coverage);
Json view(const std::vector<WatchSummary>& watches, const Coverage& coverage);
Json view(const WatchReport& report);
Json view(const std::string& name, const Edited& edit);
Json view(const Formula& formula, const Model& model);
Json status_view(const Node& node, api::Host& host);

}  // namespace hearsay
