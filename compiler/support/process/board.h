// Memory that a child shares with its parent. Whatever way the child dies, the parent can still
// read what it was working on.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <string_view>

namespace tilesmith {

class Board {
 public:
  /// Its pages take turns, so that a child that is killed while it posts leaves the last text
  /// whole.
  template <size_t capacity>
  class Slot {
   public:
    void post(std::string_view text) {
      Page& next = pages_[(posts_ + 1) % 2];
      next.size = text.copy(next.bytes.data(), capacity);
      ++posts_;
    }
    /// It is whole only once the child has ended.
    std::string read() const {
      const Page& last = pages_[posts_ % 2];
      return {last.bytes.data(), std::min(last.size, capacity)};
    }
    uint64_t posts() const { return posts_; }

   private:
    struct Page {
      size_t size;
      std::array<char, capacity> bytes;
    };
    std::atomic<uint64_t> posts_;
    std::array<Page, 2> pages_;
  };

  /// All zeros at first. Pages that are never touched cost nothing.
  struct Shared {
    std::atomic<bool> asked_to_stop;
    Slot<256> phase;
    Slot<256> device;
    Slot<1024> variant;
    Slot<size_t{64} << 20U> text;
    Slot<size_t{8} << 20U> backlog;  ///< Work that it has put off, for whoever takes over.
  };

  Board();
  /// Takes over the board whose `descriptor` this process inherited.
  explicit Board(int descriptor);
  ~Board();
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  int descriptor() const { return descriptor_; }
  Shared* operator->() const { return shared_; }
  /// Each is a sign of life.
  uint64_t posts() const { return shared_->phase.posts() + shared_->text.posts(); }

 private:
  int descriptor_;
  Shared* shared_;
};

}  // namespace tilesmith
