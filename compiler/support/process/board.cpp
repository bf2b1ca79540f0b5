#include "support/process/board.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>

#include "support/error.h"

namespace tilesmith {
namespace {

/// Its pages take turns, so that a child that is killed while it writes leaves the last text whole.
template <size_t capacity>
struct Slot {
  struct Page {
    size_t size;
    std::array<char, capacity> bytes;
  };
  std::atomic<uint64_t> writes;
  std::array<Page, 2> pages;

  void write(std::string_view text) {
    Page& next = pages[(writes + 1) % 2];
    next.size = text.copy(next.bytes.data(), capacity);
    ++writes;
  }
  std::string read() const {
    const Page& last = pages[writes % 2];
    return {last.bytes.data(), std::min(last.size, capacity)};
  }
};

}  // namespace

/// All zeros at first. Pages that are never touched cost nothing.
struct Board::Shared {
  std::atomic<uint64_t> posts;
  std::atomic<bool> stop;
  Slot<256> phase;
  Slot<256> device;
  Slot<1024> variant;
  Slot<size_t{64} << 20U> text;
};

Board::Board() : Board(memfd_create("tilesmith-board", MFD_CLOEXEC)) {}

Board::Board(int descriptor) : descriptor_(descriptor) {
  void* memory =
      ftruncate(descriptor, sizeof(Shared)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) {
    throw MissingDependency(std::string("cannot share memory with a worker: ") + strerror(errno));
  }
  shared_ = static_cast<Shared*>(memory);
}

Board::~Board() {
  munmap(shared_, sizeof(Shared));
  close(descriptor_);
}

void Board::post_text(std::string_view text) const {
  shared_->text.write(text);
  ++shared_->posts;
}

void Board::post_phase(std::string_view phase) const {
  shared_->phase.write(phase);
  ++shared_->posts;
}

void Board::post_device(std::string_view device) const {
  shared_->device.write(device);
}

void Board::post_variant(std::string_view variant) const {
  shared_->variant.write(variant);
}

uint64_t Board::posts() const {
  return shared_->posts;
}

std::string Board::text() const {
  return shared_->text.read();
}

std::string Board::phase() const {
  return shared_->phase.read();
}

std::string Board::device() const {
  return shared_->device.read();
}

std::string Board::variant() const {
  return shared_->variant.read();
}

void Board::ask_to_stop() const {
  shared_->stop = true;
}

bool Board::asked_to_stop() const {
  return shared_->stop;
}

}  // namespace tilesmith
