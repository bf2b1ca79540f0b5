#include "support/process/board.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "support/error.h"

namespace tilesmith {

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

}  // namespace tilesmith
