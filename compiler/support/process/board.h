// Memory that a child shares with its parent. Whatever way the child dies, the parent can still
// read what it was working on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tilesmith {

class Board {
 public:
  Board();
  /// Takes over the board whose `descriptor` this process inherited.
  explicit Board(int descriptor);
  ~Board();
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  int descriptor() const { return descriptor_; }

  /// Each post is also a sign of life.
  void post_text(std::string_view text) const;
  void post_phase(std::string_view phase) const;
  void post_device(std::string_view device) const;
  void post_variant(std::string_view variant) const;
  uint64_t posts() const;
  /// These are whole only once the child has ended.
  std::string text() const;
  std::string phase() const;
  std::string device() const;
  std::string variant() const;

  void ask_to_stop() const;
  bool asked_to_stop() const;

 private:
  struct Shared;
  int descriptor_;
  Shared* shared_;
};

}  // namespace tilesmith
