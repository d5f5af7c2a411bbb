#include "certifier/bytes/blob.hpp"

#include <condition_variable>
#include <mutex>

namespace wai::certifier {
namespace {

constexpr std::size_t chunk_size = std::size_t{1} << 20U;

// How far the filling has come, for the hashing thread to follow.
class Progress {
 public:
  void reach(std::size_t filled) {
    update([&] { filled_ = filled; });
  }
  void abandon() {
    update([&] { abandoned_ = true; });
  }

  // Waits for bytes past `offset` and gives their end; gives `offset` if none will come.
  std::size_t wait_past(std::size_t offset) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return abandoned_ || filled_ > offset; });
    return abandoned_ ? offset : filled_;
  }

 private:
  void update(const auto& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;
  bool abandoned_ = false;
};

std::string hash_behind(Bytes bytes, const std::shared_ptr<Progress>& progress) {
  Sha256 hash;
  for (std::size_t hashed = 0; hashed < bytes.size();) {
    const std::size_t filled = progress->wait_past(hashed);
    if (filled == hashed) return {};
    hash.add(bytes.subspan(hashed, filled - hashed));
    hashed = filled;
  }
  return std::move(hash).finish();
}

}  // namespace

Blob::Blob(std::size_t size, const std::function<void(std::span<std::uint8_t>)>& fill,
           Hashing hashing)
    : buffer_(std::make_unique_for_overwrite<std::uint8_t[]>(size + padding)), size_(size) {
  const auto progress = std::make_shared<Progress>();
  digest_ = std::async(hashing == Hashing::while_filling ? launch_for(size) : std::launch::deferred,
                       hash_behind, bytes(), progress);
  try {
    for (std::size_t filled = 0; filled < size;) {
      const std::size_t count = std::min(chunk_size, size - filled);
      fill({buffer_.get() + filled, count});
      filled += count;
      progress->reach(filled);
    }
  } catch (...) {
    progress->abandon();
    throw;
  }
  std::fill_n(buffer_.get() + size, padding, std::uint8_t{0});
}

SharedBlob Blob::copy_of(Bytes bytes, Hashing hashing) {
  const std::size_t size = bytes.size();
  const auto copy_next = [&](std::span<std::uint8_t> chunk) {
    std::ranges::copy(bytes.first(chunk.size()), chunk.begin());
    bytes = bytes.subspan(chunk.size());
  };
  return std::make_shared<const Blob>(size, copy_next, hashing);
}

}  // namespace wai::certifier
