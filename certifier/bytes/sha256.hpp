#pragma once

#include <future>
#include <memory>
#include <string>

#include "whg1/pieces.hpp"

struct evp_md_ctx_st;

namespace wai::certifier {

class Sha256 {
 public:
  Sha256();
  void add(Bytes bytes);
  // In lower-case hex.
  std::string finish() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(Bytes bytes);
std::string sha256(const whg1::Pieces& pieces);

// 64 hex digits, in either case.
bool is_digest(std::string_view text);

// A digest that may still be being computed.
using PendingDigest = std::shared_future<std::string>;

// A thread of its own for this many bytes if that pays and one can be had; else on demand.
std::launch launch_for(std::size_t bytes);

}  // namespace wai::certifier
