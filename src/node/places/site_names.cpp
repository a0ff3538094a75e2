#include "node/places/site_names.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "wire/codec.hpp"

namespace hearsay {
namespace {

constexpr const char* kKey = "sites";
constexpr std::size_t kWitnesses = 5;
constexpr std::size_t kMostNames = 256;

struct Record {
  struct Name {
    std::string name;
    std::vector<NodeId> witnesses;
    static auto fields(auto& self) { return std::tie(self.name, self.witnesses); }
  };

  std::vector<Name> names;
  static auto fields(auto& self) { return std::tie(self.names); }
};

// Each name goes to the site that has the most of its witnesses.
void inherit(const Record& record, const std::map<NodeId, std::size_t>& site_of, std::vector<Site>& sites) {
  std::map<std::pair<std::size_t, std::string>, int> votes;
  for (const Record::Name& known : record.names) {
    for (const NodeId witness : known.witnesses) {
      if (const auto site = site_of.find(witness); site != site_of.end()) ++votes[{site->second, known.name}];
    }
  }
  std::vector<std::tuple<int, std::size_t, std::string>> claims;
  claims.reserve(votes.size());
  for (const auto& [claim, count] : votes) claims.emplace_back(-count, claim.first, claim.second);
  std::ranges::sort(claims);
  std::set<std::string> taken;
  for (const auto& [rank, site, name] : claims) {
    if (sites[site].name.empty() && taken.insert(name).second) sites[site].name = name;
  }
}

// The same at every node that sees the same site, so two that name it at once agree.
std::string new_name(NodeId least, std::set<std::string>& taken) {
  for (Hash hash{bits(least)};;) {
    hash = hash_of("", hash);
    const std::string name = "site-" + to_string(NodeId{bits(hash)}).substr(0, 4 + (taken.size() / 1000));
    if (taken.insert(name).second) return name;
  }
}

}  // namespace

void name_sites(SiteMap& map, std::span<const wire::Centroid> centroids, Registry& registry, NodeId self,
                bool may_record) {
  const wire::Entry* entry = registry.find(kKey);
  const Record before = wire::decode<Record>(entry != nullptr ? entry->value : "").value_or(Record());
  std::map<NodeId, std::size_t> site_of;
  for (std::size_t site = 0; site < map.sites.size(); ++site) {
    for (const std::size_t part : map.sites[site].parts) site_of[centroids[part].least] = site;
  }
  inherit(before, site_of, map.sites);

  std::set<std::string> taken;
  for (const Record::Name& known : before.names) taken.insert(known.name);
  Record after;
  for (Site& site : map.sites) {
    if (site.name.empty()) site.name = new_name(site.least, taken);
    Record::Name& kept = after.names.emplace_back(site.name);
    for (const std::size_t part : site.parts | std::views::take(kWitnesses))
      kept.witnesses.push_back(centroids[part].least);
  }
  // A site that is away keeps its name for when it returns.
  for (const Record::Name& known : before.names) {
    if (std::ranges::none_of(known.witnesses, [&](NodeId witness) { return site_of.contains(witness); }))
      after.names.push_back(known);
  }
  after.names.resize(std::min(after.names.size(), kMostNames));
  std::ranges::sort(after.names, {}, &Record::Name::name);

  std::string value = wire::encode(after);
  if (!may_record || (entry != nullptr && entry->value == value)) return;
  registry.write(
      {kKey, {.major = registry.stamp_of(kKey).major + 1, .author = self, .writer = self}, std::move(value)},
      wire::Purpose::kQuery);
}

}  // namespace hearsay
