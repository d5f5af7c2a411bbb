// Digests, names and whg1/1, through the public header where it reaches. The expected digests are
// sha256sum's.
#include "tests/support/sets.hpp"

#include <doctest/doctest.h>

#include <thread>

#include "certifier/lower/lower.hpp"
#include "certifier/model/model.hpp"

namespace wai::test {
namespace {

using certifier::Listing;
using certifier::SetDigests;

const std::string digest_of_a = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb";
const std::string by_one_space = "fb7b8ea9a307b06d13eda8d9df1f3b2eae2541ac5cc53030a40a212c9c599ca8";
const std::string by_two_spaces =
    "5a7392922b8faefb8bc5e140d35ab8890d67b0dad53b80e755fd865a045052a1";

certifier::Set set_holding(const std::map<std::string, std::string>& members) {
  certifier::Set set;
  for (const auto& [name, bytes] : members) {
    set.members.emplace(name, certifier::File{"", certifier::Blob::copy_of(bytes_of(bytes))});
  }
  return set;
}

std::string small_graph() { return read(fixture("audit-cases/shift-0.whg1")); }

TEST_CASE("SHA-256 is the same whole, in pieces and behind a reader") {
  CHECK(certifier::sha256(Bytes()) ==
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  const std::string text(3'000'001, 'a');
  const std::string expected = "71b1401c2645810a611615bae0fce7b308f0ed904a54af8ec8be0fe435581611";
  whg1::Pieces pieces;
  pieces.borrow(bytes_of(text).first(63));
  pieces.borrow(bytes_of(text).subspan(63));
  CHECK(certifier::sha256(pieces) == expected);
  for (const auto hashing : {certifier::Hashing::on_demand, certifier::Hashing::while_filling}) {
    const auto blob = certifier::Blob::copy_of(bytes_of(text), hashing);
    CHECK(blob->sha256() == expected);
    CHECK((blob->text() == text));
  }
}

TEST_CASE("the digest of one member is that of its bytes, and of several, that of their listing") {
  for (const Listing listing : certifier::listings) {
    CHECK(SetDigests::of(set_holding({{"name", "a"}}))[listing] == digest_of_a);
  }
  const certifier::Set set = set_holding({{"a b", "a"}, {"Z", "b"}});
  CHECK(SetDigests::of(set)[Listing::space] == by_one_space);
  CHECK(SetDigests::of(set)[Listing::sha256sum] == by_two_spaces);
  CHECK(SetDigests::of(set).listing_of(by_one_space) == Listing::space);
  CHECK(SetDigests::of(set).listing_of(replaced(by_two_spaces, "5a", "5A")) == Listing::sha256sum);
  CHECK_FALSE(SetDigests::of(set).listing_of(digest_of_a));
  CHECK_FALSE(SetDigests::of(set).listing_of(by_one_space.substr(0, 63)));
}

TEST_CASE("names that could blur a listing or a certificate are refused") {
  for (const char* name : {"a\n.whg1", "a\x1f.whg1", "a\x7f.whg1"}) {
    CHECK_CONTAINS((OwnedSet{"whg1/1", {{name, small_graph()}}}.refusal()), "a control character");
    CHECK_CONTAINS((OwnedSet{"whg1/1", {{"a.whg1", small_graph()}}, name}.refusal()),
                   "the capability");
  }
  CHECK_CONTAINS((OwnedSet{"whg1/1", {{" a.whg1", small_graph()}}}.refusal()), "with a space");
  CHECK_CONTAINS((OwnedSet{"whg1/1", {{"\xff.whg1", small_graph()}}}.refusal()), "not valid UTF-8");
  CHECK(OwnedSet{"whg1/1", {{"~ é.whg1", small_graph()}}, " ~é"}.refusal() == "accepted");
}

TEST_CASE("whg1/1: every member is a role") {
  CHECK_CONTAINS((OwnedSet{"whg1/1", {}}.refusal()), "at least one member");
  for (const char* name : {".whg1", "graph.WHG1", "graph.whg1x"}) {
    CHECK_CONTAINS((OwnedSet{"whg1/1", {{name, small_graph()}}}.refusal()), "is not named <role>");
  }
  CHECK_CONTAINS((OwnedSet{"whg1/1", {{"a.whg1", small_graph()}}}.certified().certificate),
                 R"("name":"a",)");
  CHECK_CONTAINS((OwnedSet{"whg1/1", {{"a.whg1", small_graph()}, {"b.whg1", "WHG1"}}}.refusal()),
                 "b.whg1: model_mismatch: header, byte 4");
}

TEST_CASE("each lowering says which members it reads") {
  const auto lowering_reads = [](auto lowering, auto capability, auto member) {
    return certifier::lowering_of(lowering, capability).reads(member);
  };
  CHECK(lowering_reads("whg1/1", "", "any.whg1"));
  CHECK(lowering_reads("whm1/1", "example", "h_s.whm"));
  CHECK(lowering_reads("whm1/1", "wai.splat.int_codec", "g_s.whm"));
  CHECK_FALSE(lowering_reads("whm1/1", "wai.splat.int_codec", "h_s.whm"));
  CHECK_FALSE(lowering_reads("wam1/1", "example", "g_s.whm"));
  CHECK_FALSE(lowering_reads("wam1/1", "example", ""));
  CHECK_CONTAINS((OwnedSet{"whm1/2", {}}.refusal()), "\"whm1/2\" is unknown; the known ones are");
}

TEST_CASE("the library gives the certificate of every lowering") {
  for (const Path& folder : entries_of(fixture("corpus/sets"))) {
    CHECK(OwnedSet::from_corpus(folder.filename()).certified().certificate ==
          read(folder / "expected.cert.json"));
  }
}

TEST_CASE("the library gives the verdict and the first failure") {
  const Certification narrow = OwnedSet::from_corpus("int_synth_acc32").certified();
  CHECK((narrow.acc32 && narrow.acc64 && narrow.first_failure.empty()));

  const Certification wide = certify_graph(read(fixture("audit-cases/int16-517-terms.whg1")));
  CHECK((!wide.acc32 && wide.acc64));
  CHECK(wide.first_failure == "node 0 (conv): conv.acc needs 33 bits; 32 are allowed");

  const Certification past = OwnedSet::from_corpus("int_synth_past_i64").certified();
  CHECK((!past.acc32 && !past.acc64));
  CHECK_CONTAINS(past.first_failure, "64 are allowed");
}

TEST_CASE("the library does not vouch for acc32 where a saturate policy leaves 32 bits") {
  const std::string graph = read(fixture("audit-cases/saturate-past-32-bits.whg1"));
  const Certification result = certify_graph(graph);
  CHECK_CONTAINS(result.certificate, R"("verdict":{"acc32":true,)");
  CHECK((!result.acc32 && result.acc64));
  CHECK_CONTAINS(result.first_failure, "saturate policy");
  for (const CheckResult& checked :
       {check_graph(result.certificate, graph), check_without_model(result.certificate)}) {
    CHECK((checked.outcome == CheckResult::Outcome::holds && !checked.acc32 && checked.acc64));
  }
}

TEST_CASE("roles that name one file have the certificate of roles that name copies of it") {
  const certifier::SharedBlob blob = certifier::Blob::copy_of(bytes_of(small_graph()));
  const certifier::Model shared(
      {.lowering = "whg1/1", .members = {{"a.whg1", {"", blob}}, {"b.whg1", {"", blob}}}});
  const report::Certificate certificate = certify(shared);
  CHECK(certificate.roles.at(0).graph == certificate.roles.at(1).graph);
  CHECK(canonical_text(certificate) ==
        OwnedSet{"whg1/1", {{"a.whg1", small_graph()}, {"b.whg1", small_graph()}}, ""}
            .certified()
            .certificate);
}

TEST_CASE("the library takes either listing") {
  const std::string folder = fixture("corpus/edges/claims-sha256sum-listing/");
  const std::vector bytes{read(folder + "0.bin"), read(folder + "1.bin"), read(folder + "2.bin")};
  ParameterSet set{"wai.neural.int_synth",
                   "int_synth/1",
                   {{"z notes", bytes[0]}, {"int_synth.json", bytes[1]}, {"A", bytes[2]}}};
  CHECK(certify(set).certificate != read(folder + "expected.cert.json"));
  set.sha256sum_listing = true;
  CHECK(certify(set).certificate == read(folder + "expected.cert.json"));
}

TEST_CASE("the library may be called from several threads") {
  const OwnedSet set = OwnedSet::from_corpus("world_0");
  std::vector<std::string> certificates(4);
  std::vector<std::jthread> threads;
  for (std::string& certificate : certificates) {
    threads.emplace_back([&] { certificate = set.certified().certificate; });
  }
  threads.clear();
  CHECK(certificates == std::vector(4, read(fixture("corpus/sets/world_0/expected.cert.json"))));
}

}  // namespace
}  // namespace wai::test
