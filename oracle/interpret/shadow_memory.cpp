#include "oracle/interpret/shadow_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tilesmith::oracle {
namespace {

using Kind = Finding::Kind;

[[noreturn]] void fail_at(Kind kind, const Buffer& buffer, int64_t offset, std::string_view what) {
  throw Fault{kind, fmt::format("{} {}", element_name(buffer.name, buffer.shape, offset), what)};
}

int64_t offset_in(const Buffer& buffer, std::span<const int64_t> indices) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis] < 0 || indices[axis] >= buffer.shape[axis]) {
      throw Fault{Kind::OutOfBounds,
                  fmt::format("{}[{}] lies outside {}", buffer.name.str(), fmt::join(indices, ", "),
                              to_string(buffer.type, buffer.shape))};
    }
    offset = (offset * buffer.shape[axis]) + indices[axis];
  }
  return offset;
}

}  // namespace

std::array<int64_t, 3> coordinates(int64_t linear, std::span<const Axis> axes) {
  return {linear % axes[0].extent, linear / axes[0].extent % axes[1].extent,
          linear / axes[0].extent / axes[1].extent};
}

size_t ShadowMemory::IndependentLoop::iteration_at(Time time) const {
  return std::ranges::upper_bound(starts, time) - starts.begin() - 1;
}

ShadowMemory::Time ShadowMemory::tick() {
  if (++now_.time == UINT32_MAX) throw OverLimit{};
  return now_.time;
}

ShadowMemory::Handle ShadowMemory::declare(const Buffer& buffer, std::optional<int64_t> offset) {
  buffers_.push_back({.usage = {.buffer = buffer, .extents = Shape(buffer.shape.size())},
                      .size = element_count(buffer.shape),
                      .offset = offset});
  return buffers_.size() - 1;
}

void ShadowMemory::provide(Handle handle, const Array& values) {
  buffers_[handle].provided = &values;
  freeze(handle);
}

void ShadowMemory::allocate(Handle handle, int64_t copies) {
  Storage& storage = buffers_[handle];
  if (storage.size > limit_ / copies) throw OverLimit{};
  storage.cells.resize(std::max(std::ssize(storage.cells), storage.size * copies));
  storage.allocated = tick();
  storage.copies = copies;
  storage.elements_written.assign(copies, 0);
  storage.boxes.assign(copies * storage.usage.extents.size(), {INT64_MAX, -1});
  const auto is_parallel = [](const IndependentLoop& entry) {
    return entry.loop->kind == LoopKind::Parallel;
  };
  storage.pool = launch_ != nullptr                         ? Pool::Block
                 : std::ranges::any_of(loops_, is_parallel) ? Pool::Worker
                                                            : Pool::Workspace;
  if (storage.offset && storage.size > 0 && std::ranges::count(placed_, handle) == 0) place(handle);
}

/// Buffers may share bytes while both are allocated, as long as only one holds anything needed.
void ShadowMemory::place(Handle handle) {
  const auto end_of = [](const Storage& placed) {
    return *placed.offset + (placed.size * size_of(placed.usage.buffer.type));
  };
  Storage& own = buffers_[handle];
  const int64_t room = own.pool == Pool::Block    ? launch_->shared_bytes
                       : own.pool == Pool::Worker ? workspace_.per_worker
                                                  : workspace_.common;
  require_room(buffer(handle), *own.offset, room, own.pool == Pool::Block);
  for (const Handle other : placed_) {
    Storage& theirs = buffers_[other];
    if (theirs.pool == own.pool && *theirs.offset < end_of(own) && *own.offset < end_of(theirs)) {
      own.sharing.push_back(other);
      theirs.sharing.push_back(handle);
    }
  }
  placed_.push_back(handle);
}

void ShadowMemory::vacate(Handle handle) {
  for (const Handle other : buffers_[handle].sharing) std::erase(buffers_[other].sharing, handle);
  buffers_[handle].sharing.clear();
  std::erase(placed_, handle);
}

void ShadowMemory::release(Handle handle) {
  Storage& storage = buffers_[handle];
  // Another thread of the block may not be done with it yet.
  if (storage.pool != Pool::Block) vacate(handle);
  Usage& usage = storage.usage;
  usage.elements = std::max(usage.elements, std::ranges::max(storage.elements_written));
  for (size_t place = 0; const auto& [least, greatest] : storage.boxes) {
    int64_t& extent = usage.extents[place++ % usage.extents.size()];
    if (greatest >= least) extent = std::max(extent, greatest - least + 1);
  }
}

void ShadowMemory::begin_launch(const Launch& launch) {
  launch_ = &launch;
  blocks_.clear();
  begin_loop(nullptr);
}

void ShadowMemory::begin_block(int64_t block) {
  blocks_.push_back(block);
  begin_iteration();
}

void ShadowMemory::meet_in_warp(uint32_t lanes) {
  meetings_.resize(launch_->grid.threads());
  const Time time = tick();
  for (uint32_t lane = 0; lane < lanes_a_warp; ++lane) {
    if (((lanes >> lane) & 1U) != 0) meetings_[now_.thread][lane] = time;
  }
}

bool ShadowMemory::has_met_since(Mark earlier) const {
  return earlier.thread / lanes_a_warp == now_.thread / lanes_a_warp &&
         now_.thread < meetings_.size() &&
         meetings_[now_.thread][earlier.thread % lanes_a_warp] > earlier.time;
}

void ShadowMemory::end_launch() {
  while (!placed_.empty() && buffers_[placed_.back()].pool == Pool::Block) vacate(placed_.back());
  end_loop();
  launch_ = nullptr;
}

std::string ShadowMemory::name_of(Mark mark) const {
  if (mark.thread == several) return "several threads";
  const Grid& grid = launch_->grid;
  const int64_t block = blocks_[loops_.back().iteration_at(mark.time)];
  return fmt::format("thread ({}) of block ({})",
                     fmt::join(coordinates(mark.thread, grid.thread_axes()), ", "),
                     fmt::join(coordinates(block, grid.block_axes()), ", "));
}

const ShadowMemory::IndependentLoop* ShadowMemory::unordered_by(Mark earlier,
                                                                const Storage& storage) const {
  if (storage.pool == Pool::Block && storage.usage.buffer.scope == Scope::Local) return nullptr;
  if (launch_ != nullptr && earlier.time >= last_barrier_)
    return earlier.thread != now_.thread && !has_met_since(earlier) ? &loops_.back() : nullptr;
  if (storage.pool == Pool::Block || earlier.time < storage.allocated) return nullptr;
  for (const IndependentLoop& entry : loops_) {
    if (earlier.time >= entry.starts.front() && earlier.time < entry.starts.back()) return &entry;
  }
  return nullptr;
}

void ShadowMemory::check_race(const Storage& storage, int64_t offset, Mark earlier,
                              std::string_view done, std::string_view doing) const {
  const IndependentLoop* entry = loops_.empty() ? nullptr : unordered_by(earlier, storage);
  if (entry == nullptr) return;
  fail_at(Kind::Race, storage.usage.buffer, offset,
          entry->loop != nullptr
              ? fmt::format("is {} in iteration {} and {} in iteration {} of the {} loop {}", done,
                            entry->iteration_at(earlier.time), doing, entry->starts.size() - 1,
                            to_string(entry->loop->kind), entry->loop->var.name())
              : fmt::format("is {} by {} and, {}, {}", done, name_of(earlier),
                            earlier.time >= last_barrier_ ? "with no barrier between"
                                                          : "in the same launch",
                            doing));
}

void ShadowMemory::check_write(const Storage& storage, int64_t offset, const Cell& cell) const {
  check_race(storage, offset, cell.written, "written", "written");
  for (const Mark mark : cell.reads) check_race(storage, offset, mark, "read", "written");
}

/// The first mark stays while it is unordered with the present. So does the second, if it is of
/// another warp than the first, since one warp's lanes may yet meet.
void ShadowMemory::note_read(Cell& cell, const Storage& storage) const {
  auto& [first, second] = cell.reads;
  if (unordered_by(first, storage) == nullptr) {
    first = now_;
  } else if (launch_ == nullptr || first.time < last_barrier_ || second.time < last_barrier_ ||
             second.thread / lanes_a_warp == first.thread / lanes_a_warp) {
    second = now_;
  }
}

int64_t ShadowMemory::read(Handle handle, Indices indices) {
  return read_at(handle, offset_in(buffer(handle), indices));
}

int64_t ShadowMemory::read_at(Handle handle, int64_t offset, Access access) {
  Storage& storage = buffers_[handle];
  if (const Array* given = storage.provided)
    return is_float(given->type()) ? std::bit_cast<int64_t>(given->float_at(offset))
                                   : given->int_at(offset);
  const int64_t place = (copy_of(storage) * storage.size) + offset;
  if (storage.cells.empty() || storage.cells[place].written.time < storage.allocated)
    fail_at(Kind::UnwrittenRead, buffer(handle), offset, "is read before it is written");
  Cell& cell = storage.cells[place];
  if (cell.last_write == Access::Promise)
    fail_at(Kind::Race, buffer(handle), offset, "is read before a copy to it is waited for");
  if (access != Access::Atomic || cell.last_write != Access::Atomic)
    check_race(storage, offset, cell.written, "written", "read");
  if (cell.overwritten_by != nobody) {
    fail_at(Kind::StorageOverlap, buffer(handle), offset,
            fmt::format("is read after {} has been written to the same bytes",
                        buffer(cell.overwritten_by).name.str()));
  }
  if (!loops_.empty() && access != Access::Atomic) note_read(cell, storage);
  return cell.value;
}

void ShadowMemory::write_at(Handle handle, int64_t offset, int64_t value, Access access) {
  Storage& storage = buffers_[handle];
  Cell& cell = storage.cells[(copy_of(storage) * storage.size) + offset];
  const bool is_written = cell.written.time >= storage.allocated;
  const bool agrees = is_written && cell.value == value;
  if (is_written && cell.last_write == Access::Promise && access != Access::Delivery &&
      (access != Access::Promise || !agrees))
    fail_at(Kind::Race, buffer(handle), offset, "is written before a copy to it is waited for");
  const bool joins = is_written && access == Access::Atomic && cell.last_write == Access::Atomic &&
                     unordered_by(cell.written, storage) != nullptr;
  if (agrees || joins) {
    for (const Mark mark : cell.reads) check_race(storage, offset, mark, "read", "written");
  } else {
    check_write(storage, offset, cell);
  }
  cell.value = value;
  cell.written = joins ? Mark{cell.written.time, several} : now_;
  cell.last_write = access;
}

void ShadowMemory::write(Handle handle, Indices indices, int64_t value) {
  Storage& storage = buffers_[handle];
  const int64_t offset = offset_in(buffer(handle), indices);
  if (storage.frozen || storage.cells.empty())
    fail_at(Kind::InputChanged, buffer(handle), offset, "is written where it may only be read");
  const int64_t copy = copy_of(storage);
  Cell& cell = storage.cells[(copy * storage.size) + offset];
  check_write(storage, offset, cell);
  if (cell.written.time < storage.allocated) {
    ++storage.elements_written[copy];
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      auto& [least, greatest] = storage.boxes[(copy * indices.size()) + axis];
      least = std::min(least, indices[axis]);
      greatest = std::max(greatest, indices[axis]);
    }
  }
  cell.value = value;
  cell.written = now_;
  cell.overwritten_by = nobody;
  if (!storage.sharing.empty()) overwrite_shared(handle, offset);
}

void ShadowMemory::overwrite_shared(Handle handle, int64_t offset) {
  const int width = size_of(buffer(handle).type);
  const int64_t begin = *buffers_[handle].offset + (offset * width);
  for (const Handle other : buffers_[handle].sharing) {
    Storage& victim = buffers_[other];
    const int step = size_of(buffer(other).type);
    const int64_t end = std::min(begin + width - *victim.offset, victim.size * step);
    for (int64_t byte = std::max<int64_t>(begin - *victim.offset, 0); byte < end; byte += step) {
      Cell& cell = victim.cells[byte / step];
      check_write(victim, byte / step, cell);
      cell.overwritten_by = handle;
    }
  }
}

void ShadowMemory::check_vector(Handle handle, int64_t offset, int lanes) const {
  const Buffer& own = buffer(handle);
  offset_in(own, std::array{offset + lanes - 1});
  const int64_t byte = buffers_[handle].offset.value_or(0) + (offset * size_of(own.type));
  if (own.scope != Scope::Local && byte % (int64_t{lanes} * size_of(own.type)) != 0)
    fail_at(Kind::Misaligned, own, offset,
            fmt::format("starts a vector of {}, and is not aligned for it", lanes));
}

Array ShadowMemory::contents(Handle handle) const {
  const Storage& storage = buffers_[handle];
  Array all(buffer(handle).type, buffer(handle).shape);
  for (int64_t offset = 0; offset < all.size(); ++offset) {
    const Cell& cell = storage.cells[offset];
    if (cell.written.time < storage.allocated)
      fail_at(Kind::UnwrittenOutput, buffer(handle), offset, "is never written");
    is_float(all.type()) ? all.set_float(offset, std::bit_cast<double>(cell.value))
                         : all.set_int(offset, cell.value);
  }
  return all;
}

}  // namespace tilesmith::oracle
