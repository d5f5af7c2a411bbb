// wai-certify as a library: writes and checks the wai-ops/1 certificate of a model in memory.
// Every function may be called from several threads at once, and none touches a file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wai {

// The content of a set.json, with each member's bytes in place of its path. The bytes need only
// live until the call returns.
struct ParameterSet {
  std::string capability{};
  std::string lowering{};  // such as "int_synth/1"
  std::map<std::string, std::string_view> members{};
  std::optional<std::uint32_t> state_channels{};  // "c", for world/1
  // Separates the digests from the names by two spaces, not one, in the set's listing.
  bool sha256sum_listing = false;
};

struct Certification {
  std::string certificate;  // canonical JSON
  // False also if a saturate policy can put a tensor outside 32 bits, which the certificate's own
  // verdict overlooks.
  bool acc32 = false;
  bool acc64 = false;
  // In words: the first failure of acc64, else of acc32. Empty when both are met.
  std::string first_failure;
};

// The model has no certificate. what() names the member, the place and the cause.
class RefusedModel : public std::runtime_error {
 public:
  RefusedModel(const std::string& message, std::string code)
      : std::runtime_error(message), code_(std::move(code)) {}

  // "model_mismatch", "too_large", or empty where the standard has no code.
  const std::string& code() const { return code_; }

 private:
  std::string code_;
};

// Both throw RefusedModel. A model that fails acc64 still has a certificate.
Certification certify(const ParameterSet& set);
Certification certify_graph(std::string_view whg1_bytes);

// What became of a certificate. Only `holds` vouches for it.
struct CheckResult {
  // `undetermined`: it differs only where its form is this library's reading of the standard.
  enum class Outcome : std::uint8_t { holds, undetermined, fails };

  struct Finding {
    std::string rule;
    Outcome outcome = Outcome::fails;
    std::string message;
    // Each is empty where it does not apply.
    std::string pointer;  // RFC 6901
    std::string expected;
    std::string actual;
  };

  Outcome outcome = Outcome::fails;
  std::vector<Finding> findings;  // none when it holds, and else the cause first
  // The certificate holds and meets the profile. A true certificate may say that it meets neither.
  bool acc32 = false;
  bool acc64 = false;
};

// The certificate is no JSON, or of a version or a lowering that this library does not know.
class RefusedCertificate : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Both recompute the certificate and compare the bytes, in whichever listing it has. They throw
// RefusedModel or RefusedCertificate.
CheckResult check(std::string_view certificate, const ParameterSet& set);
CheckResult check_graph(std::string_view certificate, std::string_view whg1_bytes);

// Only whether the certificate is consistent with itself: its bounds are not recomputed. Throws
// RefusedCertificate.
CheckResult check_without_model(std::string_view certificate);

// The library's version, such as "0.1.0".
std::string_view version();

}  // namespace wai
