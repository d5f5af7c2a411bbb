#include "tests/support/sets.hpp"

#include "certifier/json/document.hpp"

namespace wai::test {

OwnedSet OwnedSet::from_corpus(const Path& name) {
  const Path folder = fixture("corpus/sets") / name;
  const json::Document manifest(read(folder / "set.json"));
  const json::Value root = manifest.root();
  OwnedSet set{
      std::string(root.at("lowering").string()), {}, std::string(root.at("capability").string())};
  for (const json::Value member : root.at("members").members()) {
    set.members.emplace(member.key(), read(folder / member.string()));
  }
  if (const auto state = root.find("c")) set.state_channels = state->integer_or_digits();
  return set;
}

Certification OwnedSet::certified() const {
  return certify({capability, lowering, {members.begin(), members.end()}, state_channels});
}

std::string OwnedSet::refusal() const try {
  certified();
  return "accepted";
} catch (const RefusedModel& refused) {
  return refused.what();
}

}  // namespace wai::test
