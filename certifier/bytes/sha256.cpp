#include "certifier/bytes/sha256.hpp"

#include <boost/algorithm/hex.hpp>
#include <openssl/evp.h>

#include <array>

#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

void expect_success(int status) {
  if (status != 1) throw Refusal("OpenSSL could not compute SHA-256; check its configuration");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_) throw std::bad_alloc();
  expect_success(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

void Sha256::add(Bytes bytes) {
  expect_success(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::finish() && {
  std::array<std::uint8_t, 32> digest{};
  expect_success(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  return boost::algorithm::hex_lower(std::string(text_of(digest)));
}

std::string sha256(Bytes bytes) { return sha256(whg1::Pieces(bytes)); }

std::string sha256(const whg1::Pieces& pieces) {
  Sha256 hash;
  for (const Bytes span : pieces.spans()) hash.add(span);
  return std::move(hash).finish();
}

bool is_digest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

std::launch launch_for(std::size_t bytes) {
  constexpr std::size_t worth_a_thread = std::size_t{1} << 20U;
  return bytes >= worth_a_thread ? std::launch::async | std::launch::deferred
                                 : std::launch::deferred;
}

}  // namespace wai::certifier
