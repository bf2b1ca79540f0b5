#include "oracle/interpret/shadow_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tilesmith::oracle {
namespace {

using Kind = Finding::Kind;

}  // namespace

void Memory::declare(const Buffer& buffer) {
  buffers_.push_back({.usage = {.buffer = buffer, .extents = Shape(buffer.shape.size())}});
}

void Memory::provide(Handle handle, const Array& values) {
  Storage& storage = buffers_[handle];
  storage.provided = &values;
  storage.frozen = true;
}

void Memory::allocate(Handle handle, std::optional<int64_t> offset) {
  Storage& storage = buffers_[handle];
  const Shape& shape = buffer(handle).shape;
  if (storage.cells.empty()) storage.cells.resize(element_count(shape));
  storage.allocated = ++now_;
  storage.elements_written = 0;
  storage.least_index.assign(shape.size(), INT64_MAX);
  storage.greatest_index.assign(shape.size(), -1);
  if (offset && !storage.cells.empty()) place(handle, *offset);
}

void Memory::place(Handle handle, int64_t offset) {
  Storage& storage = buffers_[handle];
  const int width = size_of(buffer(handle).type);
  const Place own{
      .per_worker = std::ranges::any_of(
          loops_, [](const auto& entry) { return entry.loop->kind == LoopKind::Parallel; }),
      .begin = offset,
      .end = offset + (std::ssize(storage.cells) * width)};
  const int64_t room = own.per_worker ? workspace_.per_worker : workspace_.common;
  if (own.begin < 0 || own.end > room || own.begin % width != 0) {
    throw Fault{Kind::OutOfBounds,
                fmt::format("{} is given bytes {} to {} of a workspace of {}, for elements of {}",
                            buffer(handle).name.str(), own.begin, own.end, room, width)};
  }
  // Buffers may share bytes while both are allocated, as long as only one holds anything needed.
  for (const Handle other : placed_) {
    const Place& theirs = *buffers_[other].place;
    if (theirs.per_worker == own.per_worker && theirs.begin < own.end && own.begin < theirs.end) {
      storage.sharing.push_back(other);
      buffers_[other].sharing.push_back(handle);
    }
  }
  storage.place = own;
  placed_.push_back(handle);
}

void Memory::release(Handle handle) {
  Storage& storage = buffers_[handle];
  for (const Handle other : storage.sharing) std::erase(buffers_[other].sharing, handle);
  storage.sharing.clear();
  std::erase(placed_, handle);
  if (storage.elements_written == 0) return;

  Usage& usage = storage.usage;
  usage.elements = std::max(usage.elements, storage.elements_written);
  for (size_t axis = 0; axis < usage.extents.size(); ++axis) {
    usage.extents[axis] =
        std::max(usage.extents[axis], storage.greatest_index[axis] - storage.least_index[axis] + 1);
  }
}

const Memory::IndependentLoop* Memory::concurrent(Time time) const {
  for (const IndependentLoop& entry : loops_) {
    if (time >= entry.starts.front() && time < entry.starts.back()) return &entry;
  }
  return nullptr;
}

void Memory::check_race(const Storage& storage, int64_t offset, bool writing) const {
  const auto check = [&](Time earlier, std::string_view verb) {
    const IndependentLoop* entry = earlier >= storage.allocated ? concurrent(earlier) : nullptr;
    if (entry == nullptr) return;
    const auto first = std::ranges::upper_bound(entry->starts, earlier) - entry->starts.begin() - 1;
    fail_at(Kind::Race, storage.usage.buffer, offset,
            fmt::format("is {} in iteration {} and {} in iteration {} of the {} loop {}", verb,
                        first, writing ? "written" : "read", entry->starts.size() - 1,
                        to_string(entry->loop->kind), entry->loop->var.name()));
  };
  check(storage.cells[offset].written, "written");
  if (writing) check(storage.cells[offset].read, "read");
}

int64_t Memory::read(Handle handle, std::span<const int64_t> indices) {
  Storage& storage = buffers_[handle];
  const int64_t offset = offset_in(buffer(handle), indices);
  if (storage.provided != nullptr) return value_in(*storage.provided, offset);
  if (storage.cells.empty() || storage.cells[offset].written < storage.allocated) {
    fail_at(Kind::UnwrittenRead, buffer(handle), offset, "is read before it is written");
  }
  Cell& cell = storage.cells[offset];
  if (cell.overwritten_by) {
    fail_at(Kind::StorageOverlap, buffer(handle), offset,
            fmt::format("is read after {} has been written to the same bytes of the workspace",
                        buffer(*cell.overwritten_by).name.str()));
  }
  if (!loops_.empty()) {
    check_race(storage, offset, /*writing=*/false);
    // A write that races with this read also races with one from an earlier iteration.
    if (cell.read < storage.allocated || concurrent(cell.read) == nullptr) cell.read = now_;
  }
  return cell.value;
}

void Memory::write(Handle handle, std::span<const int64_t> indices, int64_t value) {
  Storage& storage = buffers_[handle];
  const int64_t offset = offset_in(buffer(handle), indices);
  if (storage.frozen || storage.cells.empty()) {
    fail_at(Kind::InputChanged, buffer(handle), offset, "is written where it may only be read");
  }
  if (!loops_.empty()) check_race(storage, offset, /*writing=*/true);
  Cell& cell = storage.cells[offset];
  if (cell.written < storage.allocated) {
    ++storage.elements_written;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      storage.least_index[axis] = std::min(storage.least_index[axis], indices[axis]);
      storage.greatest_index[axis] = std::max(storage.greatest_index[axis], indices[axis]);
    }
  }
  cell.value = value;
  cell.written = now_;
  cell.overwritten_by.reset();
  if (!storage.sharing.empty()) overwrite_shared(handle, offset);
}

void Memory::overwrite_shared(Handle handle, int64_t offset) {
  const int width = size_of(buffer(handle).type);
  const int64_t begin = buffers_[handle].place->begin + (offset * width);
  for (const Handle other : buffers_[handle].sharing) {
    Storage& victim = buffers_[other];
    const int64_t end = std::min(begin + width, victim.place->end);
    const int step = size_of(buffer(other).type);
    for (int64_t byte = std::max(begin, victim.place->begin); byte < end; byte += step) {
      const int64_t element = (byte - victim.place->begin) / step;
      check_race(victim, element, /*writing=*/true);
      victim.cells[element].overwritten_by = handle;
    }
  }
}

std::optional<int64_t> Memory::peek(Handle handle, int64_t offset) const {
  const Cell& cell = buffers_[handle].cells[offset];
  return cell.written < buffers_[handle].allocated ? std::nullopt : std::optional(cell.value);
}

}  // namespace tilesmith::oracle
