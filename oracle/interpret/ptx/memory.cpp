#include "oracle/interpret/ptx/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "oracle/lanes/algebra.h"
#include "support/rounding.h"

namespace tilesmith::oracle::ptx {
namespace {

constexpr unsigned variable_window_bits = 20;
constexpr unsigned tensor_window_bits = 44;
constexpr Address first_tensor_window = Address{1} << tensor_window_bits;

Address middle_of_window(size_t number, unsigned bits) {
  return ((2 * number) + 3) << (bits - 1);
}

unsigned window_bits(Address address) {
  return address >= first_tensor_window ? tensor_window_bits : variable_window_bits;
}

int64_t offset_in_window(Address address) {
  const Address half = Address{1} << (window_bits(address) - 1);
  return static_cast<int64_t>((address % (2 * half)) - half);
}

Type unsigned_of(int bytes) {
  return std::array{Type::U8, Type::U16, Type::U32,
                    Type::U64}[std::countr_zero(static_cast<unsigned>(bytes))];
}

uint64_t low_bytes(uint64_t word, int bytes) {
  return bytes == 8 ? word : word & ((uint64_t{1} << (8 * bytes)) - 1);
}

}  // namespace

Address Memory::add_tensor(Region region) {
  tensors_.push_back(std::move(region));
  return middle_of_window(tensors_.size() - 1, tensor_window_bits);
}

/// Its records hold bits, whatever those stand for.
ShadowMemory::Handle Memory::declare(const Region& region) {
  return shadow_.declare({.name = names_.tensor(region.name),
                          .type = unsigned_of(size_of(region.type)),
                          .shape = region.shape,
                          .scope = region.space == Space::Local ? Scope::Local : Scope::Global},
                         std::nullopt);
}

Address Memory::add_unwatched(std::string_view name, const Array& values) {
  return add_tensor({.name = std::string(name),
                     .type = values.type(),
                     .shape = values.shape(),
                     .values = values});
}

Address Memory::add_input(std::string_view name, const Array& values) {
  const Address address = add_unwatched(name, values);
  tensors_.back().is_writable = false;
  return address;
}

Address Memory::add_output(std::string_view name, Type type, const Shape& shape) {
  Region region = {.name = std::string(name), .type = type, .shape = shape};
  region.handle = declare(region);
  shadow_.allocate(*region.handle);
  return add_tensor(std::move(region));
}

Address Memory::add_updated(std::string_view name, const Array& values) {
  const Address address = add_output(name, values.type(), values.shape());
  const int width = size_of(values.type());
  for (int64_t offset = 0; offset < values.size() * width; offset += width) {
    uint64_t word = 0;
    std::memcpy(&word, &values.bytes()[offset], width);
    store(address + offset, width, word);
  }
  return address;
}

Array Memory::contents(Address tensor) {
  const Region& region = region_at(tensor);
  Array values(region.type, region.shape);
  std::ranges::copy(shadow_.contents(region.handle.value()).bytes(), values.bytes().begin());
  return values;
}

Address Memory::address_of_variable(size_t number) {
  const Address address = middle_of_window(number, variable_window_bits);
  if (address > INT32_MAX) throw CannotFollow{"a kernel with so many variables"};
  return address;
}

void Memory::begin_launch(const Launch& launch, std::span<const Variable> variables,
                          const std::map<Space, int>& granules) {
  shadow_.begin_launch(launch);
  variables_.clear();
  for (const Variable& variable : variables) {
    const int64_t bytes = variable.is_dynamic && variable.space == Space::Shared
                              ? launch.shared_bytes
                              : variable.bytes;
    if (bytes > 1 << (variable_window_bits - 1))
      throw CannotFollow{"a variable as large as " + variable.name};
    const bool is_watched = granules.contains(variable.space);
    const int width = is_watched ? granules.at(variable.space) : 1;
    Region region = {variable.name, variable.space, unsigned_of(width), {ceil_div(bytes, width)}};
    if (is_watched) {
      region.handle = declare(region);
    } else {
      region.is_writable = variable.space == Space::Param;
      region.values.emplace(Type::U8, Shape{region.is_writable ? launch.grid.threads() : 1, bytes});
      std::ranges::copy(variable.initial, region.values->bytes().begin());
    }
    variables_.push_back(std::move(region));
  }
}

void Memory::begin_block(int64_t block) {
  shadow_.begin_block(block);
  for (const Region& region : variables_) {
    if (region.handle)
      shadow_.allocate(*region.handle,
                       region.space == Space::Local ? shadow_.launch()->grid.threads() : 1);
  }
}

void Memory::barrier() {
  shadow_.barrier();
  ++phase_;
}

Fault Memory::located(Fault fault) const {
  fault.message += fmt::format(", in {}, by `{}` in line {} of the PTX", shadow_.present_thread(),
                               statement_->opcode, statement_->line);
  return fault;
}

Memory::Region& Memory::region_at(Address address) {
  std::vector<Region>& regions = address >= first_tensor_window ? tensors_ : variables_;
  const uint64_t number = (address >> window_bits(address)) - 1;
  if (number >= regions.size())
    throw Fault{Finding::Kind::OutOfBounds, fmt::format("nothing lies near {:#x}", address)};
  return regions[number];
}

Space Memory::check(Space space, Address address, int bytes, int alignment) {
  const Region& region = region_at(address);
  const int64_t offset = offset_in_window(address);
  const auto fail = [&](Finding::Kind kind, std::string_view how) {
    throw Fault{kind, fmt::format("an access of {} bytes at byte {} of {}: {} {}", bytes, offset,
                                  region.name, to_string(region.type, region.shape), how)};
  };
  if (offset < 0 || offset + bytes > region.bytes)
    fail(Finding::Kind::OutOfBounds, "lies outside it");
  if (space != Space::Generic && space != region.space)
    fail(Finding::Kind::OutOfBounds, fmt::format("takes it for {} memory", to_string(space)));
  if (offset % alignment != 0) fail(Finding::Kind::Misaligned, "is not aligned");
  return region.space;
}

std::byte* Memory::bytes_at(const Region& region, Address address) const {
  return region.values.value().bytes().data() + offset_in_window(address) +
         (region.space == Space::Param ? thread_ * region.bytes : 0);
}

uint64_t Memory::read_element(const Region& region, Address address, Access access) {
  const int width = size_of(region.type);
  const auto writer = doubts_.overwritten.find({phase_, address});
  if (writer != doubts_.overwritten.end() && writer->second != thread_)
    return low_bytes(doubts_.garbage, width);
  try {
    return shadow_.read_at(region.handle.value(), offset_in_window(address) / width, access);
  } catch (const Fault& fault) {
    if (region.space == Space::Global || access == Access::Atomic) throw;
    if (!doubts_.first) doubts_.first = located(fault);
    return low_bytes(doubts_.garbage, width);
  }
}

void Memory::write_element(const Region& region, Address address, uint64_t value, Access access) {
  const int64_t offset = offset_in_window(address) / size_of(region.type);
  try {
    shadow_.write_at(region.handle.value(), offset, static_cast<int64_t>(value), access);
  } catch (const Fault& fault) {
    if (region.space != Space::Shared) throw;
    // A race with another write is thrown again.
    shadow_.forget_reads(region.handle.value(), offset);
    shadow_.write_at(region.handle.value(), offset, static_cast<int64_t>(value), access);
    if (!doubts_.first) doubts_.first = located(fault);
    doubts_.overwritten.emplace(std::pair(phase_, address), thread_);
  }
}

uint64_t Memory::load(Address address, int bytes, Access access) {
  const Region& region = region_at(address);
  uint64_t word = 0;
  if (!region.handle) {
    std::memcpy(&word, bytes_at(region, address), bytes);
    return word;
  }
  const int width = size_of(region.type);
  const Address within = address % width;
  for (int done = 0; done < bytes; done += width)
    word |= read_element(region, address - within + done, access) << (8 * done);
  return low_bytes(word >> (8 * within), bytes);
}

void Memory::store(Address address, int bytes, uint64_t value, Access access) {
  const Region& region = region_at(address);
  const int width = size_of(region.type);
  const int64_t offset = offset_in_window(address);
  if (!region.is_writable && address < first_tensor_window)
    throw CannotFollow{"a store to the variable " + region.name};
  if (!region.is_writable) {
    throw Fault{Finding::Kind::InputChanged,
                element_name(names_.tensor(region.name), region.shape, offset / width) +
                    " is written where it may only be read"};
  }
  if (!region.handle) {
    std::memcpy(bytes_at(region, address), &value, bytes);
    return;
  }
  if (bytes < width) throw CannotFollow{"a store to a part of an element of " + region.name};
  for (int done = 0; done < bytes; done += width)
    write_element(region, address + done, low_bytes(value >> (8 * done), width), access);
}

}  // namespace tilesmith::oracle::ptx
