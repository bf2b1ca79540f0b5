// The memory of every interpreter. It knows who wrote and read each element, and when.
//
// Two accesses race if one is a write and nothing orders them. Nothing orders two iterations of an
// independent loop: a parallel or a vector loop, or the blocks of a launch. Within a block, only a
// barrier orders two threads, or within a warp a meeting of their lanes. So a race is found in
// whatever order the work is done.
#pragma once

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// Thrown when a kernel is too long or too large to follow.
struct OverLimit {};

/// Values are 64 bits: an integer as it is carried, or a double. A wrong access throws a Fault.
class ShadowMemory {
 public:
  using Handle = uint32_t;
  using Indices = std::span<const int64_t>;

  /// What PTX has beyond a loop program's accesses.
  enum class Access : uint8_t {
    Plain,
    Atomic,    ///< It races with none of its kind.
    Promise,   ///< The start of an asynchronous copy. Nothing may touch the element until
    Delivery,  ///< the copy is waited for.
  };

  /// No buffer may need more than `limit` records.
  ShadowMemory(WorkspaceSize workspace, int64_t limit) : workspace_(workspace), limit_(limit) {}

  /// Each buffer is declared once, and may then be allocated many times. Handles count from 0.
  Handle declare(const Buffer& buffer, std::optional<int64_t> offset);
  Handle declared() const { return buffers_.size(); }
  const Buffer& buffer(Handle handle) const { return buffers_[handle].usage.buffer; }
  /// In a launch, a local buffer may have a copy for each thread.
  void allocate(Handle handle, int64_t copies = 1);
  void release(Handle handle);
  /// Gives a buffer contents that may be read only. `values` must outlive the memory.
  void provide(Handle handle, const Array& values);
  /// Forbids writes from here on.
  void freeze(Handle handle) { buffers_[handle].frozen = true; }

  // Around an independent loop. That of a launch's blocks is null.
  void begin_loop(const For* loop) { loops_.push_back({.loop = loop}); }
  void begin_iteration() { loops_.back().starts.push_back(last_barrier_ = tick()); }
  void end_loop() { loops_.pop_back(); }

  void begin_launch(const Launch& launch);
  void begin_block(int64_t block);
  void enter(int64_t thread) { now_.thread = static_cast<uint32_t>(thread); }
  void barrier() { last_barrier_ = tick(); }
  /// The present thread has waited for these lanes of its warp.
  void meet_in_warp(uint32_t lanes);
  void end_launch();
  /// Null outside one.
  const Launch* launch() const { return launch_; }
  /// `thread (1, 0, 0) of block (2, 0, 0)`
  std::string present_thread() const { return name_of(now_); }

  int64_t read(Handle handle, Indices indices);
  void write(Handle handle, Indices indices, int64_t value);
  /// By an offset that is within the buffer. Threads may write the same bits to one element.
  int64_t read_at(Handle handle, int64_t offset, Access access = Access::Plain);
  void write_at(Handle handle, int64_t offset, int64_t value, Access access);
  void forget_reads(Handle handle, int64_t offset) { buffers_[handle].cells[offset].reads = {}; }
  /// Throws a Fault unless a vector of this many elements may start there, in a flat buffer.
  void check_vector(Handle handle, int64_t offset, int lanes) const;

  /// Throws a Fault if an element was never written.
  Array contents(Handle handle) const;
  const Usage& usage(Handle handle) const { return buffers_[handle].usage; }

 private:
  /// Ticks at each allocation, barrier, and iteration of an independent loop. At 0, nothing is
  /// done.
  using Time = uint32_t;
  static constexpr Handle nobody = UINT32_MAX;
  static constexpr uint32_t lanes_a_warp = 32;
  /// In the place of a thread, where several have updated an element atomically.
  static constexpr uint32_t several = UINT32_MAX;

  struct Mark {
    Time time = 0;
    uint32_t thread = 0;
  };

  struct Cell {
    int64_t value = 0;
    Mark written;
    /// Enough of the reads that any write which races with some read races with one of these.
    std::array<Mark, 2> reads;
    Handle overwritten_by = nobody;
    Access last_write = Access::Plain;
  };

  enum class Pool : uint8_t { Workspace, Worker, Block };

  struct Storage {
    Usage usage;
    int64_t size = 0;
    std::optional<int64_t> offset;  ///< In bytes, in its pool.
    Pool pool = Pool::Workspace;
    std::vector<Handle> sharing;  ///< The other buffers whose bytes meet this one's.
    const Array* provided = nullptr;
    bool frozen = false;
    /// Whatever happened before this time happened to an earlier allocation.
    Time allocated = UINT32_MAX;
    int64_t copies = 1;
    std::vector<Cell> cells;
    /// For each copy: how many elements are written, and the box around them.
    std::vector<int64_t> elements_written;
    std::vector<std::pair<int64_t, int64_t>> boxes;
  };

  struct IndependentLoop {
    const For* loop;
    std::vector<Time> starts = {};  ///< Of its iterations so far.

    /// The one in which `time` lies.
    size_t iteration_at(Time time) const;
  };

  Time tick();
  int64_t copy_of(const Storage& storage) const { return storage.copies > 1 ? now_.thread : 0; }
  void place(Handle handle);
  void vacate(Handle handle);
  /// The loop whose iterations, or whose block's threads, leave `earlier` unordered with the
  /// present.
  const IndependentLoop* unordered_by(Mark earlier, const Storage& storage) const;
  /// Whether the two threads have met in their warp since then.
  bool has_met_since(Mark earlier) const;
  void check_race(const Storage& storage, int64_t offset, Mark earlier, std::string_view done,
                  std::string_view doing) const;
  /// Against all that was done to the element.
  void check_write(const Storage& storage, int64_t offset, const Cell& cell) const;
  void note_read(Cell& cell, const Storage& storage) const;
  void overwrite_shared(Handle handle, int64_t offset);
  std::string name_of(Mark mark) const;

  WorkspaceSize workspace_;
  int64_t limit_;
  std::vector<Storage> buffers_;
  std::vector<Handle> placed_;
  std::vector<IndependentLoop> loops_;
  const Launch* launch_ = nullptr;
  std::vector<int64_t> blocks_;  ///< Of the launch, in the order in which they run.
  Time last_barrier_ = 0;
  /// For each thread, when it last waited for each lane of its warp.
  std::vector<std::array<Time, lanes_a_warp>> meetings_;
  Mark now_;
};

/// The index along each of three axes, of which the first varies fastest.
std::array<int64_t, 3> coordinates(int64_t linear, std::span<const Axis> axes);

}  // namespace tilesmith::oracle
