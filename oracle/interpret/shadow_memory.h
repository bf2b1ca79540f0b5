// The loop interpreter's memory, which knows who wrote and read each element, and when.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"
#include "oracle/interpret/kernel_walk.h"

namespace tilesmith::oracle {

/// A wrong access throws a Fault.
class Memory {
 public:
  using Handle = KernelWalk::Handle;

  explicit Memory(WorkspaceSize workspace) : workspace_(workspace) {}

  /// Each buffer is declared once, and may then be allocated many times.
  void declare(const Buffer& buffer);
  const Buffer& buffer(Handle handle) const { return buffers_[handle].usage.buffer; }
  void allocate(Handle handle, std::optional<int64_t> offset = std::nullopt);
  void release(Handle handle);
  /// Gives a buffer contents that may be read only. `values` must outlive the memory.
  void provide(Handle handle, const Array& values);
  /// Forbids writes from here on.
  void freeze(Handle handle) { buffers_[handle].frozen = true; }

  // Around a loop whose iterations must be independent.
  void begin_loop(const For& loop) { loops_.push_back({.loop = &loop}); }
  void begin_iteration() { loops_.back().starts.push_back(++now_); }
  void end_loop() { loops_.pop_back(); }

  int64_t read(Handle handle, std::span<const int64_t> indices);
  void write(Handle handle, std::span<const int64_t> indices, int64_t value);

  /// Nothing if it has not been written.
  std::optional<int64_t> peek(Handle handle, int64_t offset) const;
  const Usage& usage(Handle handle) const { return buffers_[handle].usage; }

 private:
  /// Ticks at each allocation, and at each iteration that must be independent of the last.
  using Time = uint64_t;

  struct Cell {
    int64_t value = 0;
    Time written = 0;
    Time read = 0;
    std::optional<Handle> overwritten_by;
  };

  /// Bytes of the workspace.
  struct Place {
    bool per_worker;
    int64_t begin;
    int64_t end;
  };

  struct Storage {
    Usage usage;
    const Array* provided = nullptr;
    bool frozen = false;
    std::vector<Cell> cells;
    /// Whatever happened before this time happened to an earlier copy.
    Time allocated = UINT64_MAX;
    std::optional<Place> place;
    std::vector<Handle> sharing;  ///< Other allocated buffers whose places meet this one's.
    int64_t elements_written = 0;
    Shape least_index;
    Shape greatest_index;
  };

  struct IndependentLoop {
    const For* loop;
    std::vector<Time> starts;  ///< Of its iterations so far.
  };

  /// The loop in an earlier iteration of which `time` lies.
  const IndependentLoop* concurrent(Time time) const;
  void check_race(const Storage& storage, int64_t offset, bool writing) const;
  void place(Handle handle, int64_t offset);
  void overwrite_shared(Handle handle, int64_t offset);

  WorkspaceSize workspace_;
  std::vector<Storage> buffers_;
  std::vector<Handle> placed_;
  std::vector<IndependentLoop> loops_;
  Time now_ = 0;
};

}  // namespace tilesmith::oracle
