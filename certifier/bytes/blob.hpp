// bytes/ owns a file's bytes in memory (Blob, below), hashes them (sha256.hpp), and says how large
// an input may be (limits.hpp).
#pragma once

#include <functional>

#include "certifier/bytes/sha256.hpp"

namespace wai::certifier {

enum class Hashing : std::uint8_t { on_demand, while_filling };

// A file's bytes in memory that we own and never change, so the bytes hashed are the bytes
// analysed.
class Blob {
 public:
  // This many zero bytes follow the content, for simdjson to read past its end.
  static constexpr std::size_t padding = 64;

  // `fill` is given consecutive chunks, and fills each one completely or throws.
  Blob(std::size_t size, const std::function<void(std::span<std::uint8_t>)>& fill, Hashing hashing);

  static std::shared_ptr<const Blob> copy_of(Bytes bytes, Hashing hashing = Hashing::on_demand);

  Bytes bytes() const { return {buffer_.get(), size_}; }
  std::string_view text() const { return text_of(bytes()); }
  const std::string& sha256() const { return digest_.get(); }

 private:
  std::unique_ptr<std::uint8_t[]> buffer_;
  std::size_t size_;
  PendingDigest digest_;  // last, so that its thread ends before the buffer is freed
};

using SharedBlob = std::shared_ptr<const Blob>;

}  // namespace wai::certifier
