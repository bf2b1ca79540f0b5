// The GPU simulator's memory, which knows which threads touched each element since which barrier.
#pragma once

#include "oracle/interpret/kernel_walk.h"

namespace tilesmith::oracle {

/// Two accesses race if one is a write and nothing orders them: within a block that takes a
/// barrier, and between blocks the end of the launch. So a race is found in whatever order threads
/// are run.
class GpuMemory {
 public:
  using Handle = KernelWalk::Handle;

  /// No buffer or pool may need more than `limit` records.
  GpuMemory(int64_t workspace_bytes, int64_t limit)
      : workspace_bytes_(workspace_bytes), limit_(limit) {}

  void declare(const Buffer& buffer, std::optional<int64_t> offset);
  const Buffer& buffer(Handle handle) const { return buffers_[handle].usage.buffer; }
  void provide(Handle handle, const Array& values);
  void freeze(Handle handle) { buffers_[handle].frozen = true; }
  /// A local buffer gets a copy for each thread, unless only the present one will use it.
  void allocate(Handle handle, bool for_all_threads = true);
  void release(Handle handle);

  void begin_launch(const Launch& launch);
  void begin_block(int64_t block);
  void enter(int64_t thread) { now_.thread = static_cast<uint32_t>(thread); }
  void barrier() { ++now_.epoch; }
  void end_launch() { launch_ = nullptr; }
  /// `thread (1, 0, 0) of block (2, 0, 0)`, or nothing outside a launch.
  std::string present_thread() const { return launch_ != nullptr ? name_of(now_) : ""; }

  int64_t read(Handle handle, int64_t offset);
  void write(Handle handle, int64_t offset, int64_t value);
  std::optional<int64_t> peek(Handle handle, int64_t offset) const;
  /// Throws a Fault unless a vector of this many elements may start there.
  void check_vector(Handle handle, int64_t offset, int lanes) const;
  const Usage& usage(Handle handle) const { return buffers_[handle].usage; }

 private:
  struct Mark {
    uint32_t epoch = 0;  ///< It ticks at each block and each barrier.
    uint32_t block = 0;
    uint32_t thread = 0;
  };
  /// What happened to one place in memory.
  struct Trail {
    Mark written;
    /// Enough of the reads that any write which races with some read races with one of these.
    std::array<Mark, 2> reads;
    Handle writer = 0;
  };
  struct Cell {
    int64_t value = 0;
    uint64_t life = 0;  ///< The allocation in which it was written.
  };
  struct Storage {
    Usage usage;
    int64_t size = 0;
    std::optional<int64_t> offset;
    const Array* provided = nullptr;
    bool frozen = false;
    bool in_launch = false;
    int64_t copies = 1;
    uint64_t life = UINT64_MAX;
    std::vector<Cell> cells;
    std::vector<Trail> trails;  ///< Unless it has a place in a pool.
  };

  Cell* cell_at(Storage& storage, int64_t offset) const;
  std::span<Trail> trails_at(Storage& storage, int64_t offset);
  bool is_unordered(const Mark& earlier, const Storage& storage) const;
  void check_race(const Mark& earlier, std::string_view done, std::string_view doing,
                  const Storage& storage, int64_t offset) const;
  std::string name_of(const Mark& mark) const;
  template <class T>
  void grow(std::vector<T>& records, int64_t size) const;

  int64_t workspace_bytes_;
  int64_t limit_;
  std::vector<Storage> buffers_;
  /// The workspace and the block's shared memory, in units of the narrowest type placed in either.
  std::array<std::vector<Trail>, 2> pools_;
  int unit_ = 8;
  const Launch* launch_ = nullptr;
  uint32_t launch_start_ = 0;
  uint32_t block_start_ = 0;
  Mark now_;
  uint64_t lives_ = 0;
};

/// The index along each of three axes, of which the first varies fastest.
std::array<int64_t, 3> coordinates(int64_t linear, std::span<const Axis> axes);

}  // namespace tilesmith::oracle
