#include "oracle/interpret/gpu_memory.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilesmith::oracle {
namespace {

using Kind = Finding::Kind;

/// Larger buffers are not surveyed for what they use: that would be done at each release.
constexpr int64_t largest_surveyed = 4096;

}  // namespace

std::array<int64_t, 3> coordinates(int64_t linear, std::span<const Axis> axes) {
  return {linear % axes[0].extent, linear / axes[0].extent % axes[1].extent,
          linear / axes[0].extent / axes[1].extent};
}

template <class T>
void GpuMemory::grow(std::vector<T>& records, int64_t size) const {
  if (size > limit_) throw OverLimit{};
  if (size > std::ssize(records)) records.resize(size);
}

void GpuMemory::declare(const Buffer& buffer, std::optional<int64_t> offset) {
  buffers_.push_back({.usage = {.buffer = buffer, .extents = Shape(buffer.shape.size())},
                      .size = element_count(buffer.shape),
                      .offset = offset});
  if (offset) unit_ = std::min(unit_, size_of(buffer.type));
}

void GpuMemory::provide(Handle handle, const Array& values) {
  buffers_[handle].provided = &values;
  buffers_[handle].frozen = true;
}

void GpuMemory::allocate(Handle handle, bool for_all_threads) {
  Storage& storage = buffers_[handle];
  const Buffer& own = buffer(handle);
  storage.life = ++lives_;
  storage.in_launch = launch_ != nullptr;
  const bool is_local = storage.in_launch && own.scope == Scope::Local;
  storage.copies = is_local && for_all_threads ? launch_->grid.threads() : 1;
  grow(storage.cells, storage.size * storage.copies);
  if (!storage.offset) {
    if (!is_local) grow(storage.trails, storage.size);
    return;
  }
  const int width = size_of(own.type);
  const int64_t end = *storage.offset + (storage.size * width);
  const int64_t room = storage.in_launch ? launch_->shared_bytes : workspace_bytes_;
  if (*storage.offset < 0 || end > room || *storage.offset % width != 0) {
    throw Fault{Kind::OutOfBounds,
                fmt::format("{} is given bytes {} to {} of {}, which has {}", own.name.str(),
                            *storage.offset, end,
                            storage.in_launch ? "shared memory" : "the workspace", room)};
  }
  grow(pools_[storage.in_launch ? 1 : 0], end / unit_);
}

void GpuMemory::release(Handle handle) {
  Storage& storage = buffers_[handle];
  Usage& usage = storage.usage;
  const Shape& shape = usage.buffer.shape;
  if (!storage.in_launch || storage.size > largest_surveyed || usage.elements == storage.size)
    return;
  for (int64_t copy = 0; copy < storage.copies; ++copy) {
    int64_t elements = 0;
    Shape least = shape;
    Shape greatest(shape.size(), -1);
    for (int64_t offset = 0; offset < storage.size; ++offset) {
      if (storage.cells[(copy * storage.size) + offset].life != storage.life) continue;
      ++elements;
      int64_t rest = offset;
      for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        least[axis] = std::min(least[axis], rest % shape[axis]);
        greatest[axis] = std::max(greatest[axis], rest % shape[axis]);
      }
    }
    usage.elements = std::max(usage.elements, elements);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      usage.extents[axis] = std::max(usage.extents[axis], greatest[axis] - least[axis] + 1);
  }
}

void GpuMemory::begin_launch(const Launch& launch) {
  launch_ = &launch;
  launch_start_ = ++now_.epoch;
}

void GpuMemory::begin_block(int64_t block) {
  block_start_ = ++now_.epoch;
  now_.block = static_cast<uint32_t>(block);
}

std::string GpuMemory::name_of(const Mark& mark) const {
  const Grid& grid = launch_->grid;
  return fmt::format("thread ({}) of block ({})",
                     fmt::join(coordinates(mark.thread, grid.thread_axes()), ", "),
                     fmt::join(coordinates(mark.block, grid.block_axes()), ", "));
}

GpuMemory::Cell* GpuMemory::cell_at(Storage& storage, int64_t offset) const {
  if (storage.cells.empty()) return nullptr;
  return &storage.cells[storage.copies > 1 ? (now_.thread * storage.size) + offset : offset];
}

std::span<GpuMemory::Trail> GpuMemory::trails_at(Storage& storage, int64_t offset) {
  if (!storage.offset)
    return storage.trails.empty() ? std::span<Trail>()
                                  : std::span(storage.trails).subspan(offset, 1);
  const int width = size_of(storage.usage.buffer.type);
  return std::span(pools_[storage.in_launch ? 1 : 0])
      .subspan((*storage.offset + (offset * width)) / unit_, width / unit_);
}

bool GpuMemory::is_unordered(const Mark& earlier, const Storage& storage) const {
  if (earlier.epoch == now_.epoch) return earlier.thread != now_.thread;
  return !storage.in_launch && earlier.epoch >= launch_start_ && earlier.epoch < block_start_;
}

void GpuMemory::check_race(const Mark& earlier, std::string_view done, std::string_view doing,
                           const Storage& storage, int64_t offset) const {
  if (!is_unordered(earlier, storage)) return;
  fail_at(
      Kind::Race, storage.usage.buffer, offset,
      fmt::format("is {} by {} and, {}, {}", done, name_of(earlier),
                  earlier.block == now_.block ? "with no barrier between" : "in the same launch",
                  doing));
}

int64_t GpuMemory::read(Handle handle, int64_t offset) {
  Storage& storage = buffers_[handle];
  if (storage.provided != nullptr) return value_in(*storage.provided, offset);
  const Cell* cell = cell_at(storage, offset);
  if (cell == nullptr || cell->life != storage.life)
    fail_at(Kind::UnwrittenRead, buffer(handle), offset, "is read before it is written");
  for (Trail& trail : trails_at(storage, offset)) {
    check_race(trail.written, "written", "read", storage, offset);
    if (trail.writer != handle) {
      fail_at(Kind::StorageOverlap, buffer(handle), offset,
              fmt::format("is read after {} has been written to the same bytes",
                          buffer(trail.writer).name.str()));
    }
    trail.reads[is_unordered(trail.reads[0], storage) ? 1 : 0] = now_;
  }
  return cell->value;
}

void GpuMemory::write(Handle handle, int64_t offset, int64_t value) {
  Storage& storage = buffers_[handle];
  Cell* cell = cell_at(storage, offset);
  if (storage.frozen || cell == nullptr)
    fail_at(Kind::InputChanged, buffer(handle), offset, "is written where it may only be read");
  for (Trail& trail : trails_at(storage, offset)) {
    check_race(trail.written, "written", "written", storage, offset);
    for (const Mark& mark : trail.reads) check_race(mark, "read", "written", storage, offset);
    trail.written = now_;
    trail.writer = handle;
  }
  *cell = {value, storage.life};
}

std::optional<int64_t> GpuMemory::peek(Handle handle, int64_t offset) const {
  const Cell& cell = buffers_[handle].cells[offset];
  return cell.life == buffers_[handle].life ? std::optional(cell.value) : std::nullopt;
}

void GpuMemory::check_vector(Handle handle, int64_t offset, int lanes) const {
  const Buffer& own = buffer(handle);
  offset_in(own, std::array{offset + lanes - 1});
  const int64_t byte = buffers_[handle].offset.value_or(0) + (offset * size_of(own.type));
  if (own.scope != Scope::Local && byte % (int64_t{lanes} * size_of(own.type)) != 0)
    fail_at(Kind::Misaligned, own, offset,
            fmt::format("starts a vector of {}, and is not aligned for it", lanes));
}

}  // namespace tilesmith::oracle
