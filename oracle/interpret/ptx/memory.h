// Gives tensors and PTX's variables addresses, and takes each access to the shadow memory.
//
// Each lies in the middle of a wide window of its own, so a stray access is blamed on the one that
// it strayed from. An address is the same in its own state space and in the generic one.
#pragma once

#include <map>

#include "oracle/interpret/ptx/syntax.h"
#include "oracle/interpret/shadow_memory.h"

namespace tilesmith::oracle::ptx {

using Address = uint64_t;

/// The reads of shared and local memory that are wrong if their values matter. See speculation.h.
struct Doubts {
  std::optional<Fault> first;
  uint64_t garbage = 0;  ///< What they get.
  /// The thread that overwrites an element while others read it, by the number of the phase between
  /// two barriers, and the address.
  std::map<std::pair<int64_t, Address>, int64_t> overwritten;
};

/// Any other wrong access throws a Fault.
class Memory {
 public:
  using Access = ShadowMemory::Access;

  /// No tensor or variable may need more than `limit` records.
  explicit Memory(Doubts& doubts, int64_t limit = INT64_MAX)
      : doubts_(doubts), shadow_({}, limit) {}

  /// One that kernels may only read.
  Address add_input(std::string_view name, const Array& values);
  /// One whose elements are all unwritten.
  Address add_output(std::string_view name, Type type, const Shape& shape);
  Address add_updated(std::string_view name, const Array& values);
  /// One in which races and unwritten reads go unnoticed, and which so costs no records.
  Address add_unwatched(std::string_view name, const Array& values);
  /// Makes an output unwritten again.
  void discard(Address tensor) { shadow_.allocate(region_at(tensor).handle.value()); }
  /// Of an output. Throws a Fault if an element was never written.
  Array contents(Address tensor);

  /// That of a launch's variable, by its number. It fits 32 bits. Throws CannotFollow.
  static Address address_of_variable(size_t number);
  /// `granules` has the narrowest access to shared memory, and to local memory.
  void begin_launch(const Launch& launch, std::span<const Variable> variables,
                    const std::map<Space, int>& granules);
  void begin_block(int64_t block);
  void end_launch() { shadow_.end_launch(); }
  void enter(int64_t thread) { shadow_.enter(thread_ = thread); }
  void barrier();
  void meet_in_warp(uint32_t lanes) { shadow_.meet_in_warp(lanes); }
  void begin_statement(const Statement& statement) { statement_ = &statement; }
  /// With the present thread and statement.
  Fault located(Fault fault) const;

  /// The state space of an access that begins at `address`, and must be aligned.
  Space check(Space space, Address address, int bytes, int alignment);
  /// Up to 8 bytes, which have been checked.
  uint64_t load(Address address, int bytes, Access access = Access::Plain);
  void store(Address address, int bytes, uint64_t value, Access access = Access::Plain);

 private:
  struct Region {
    std::string name;
    Space space = Space::Global;
    Type type = Type::U8;
    Shape shape;
    int64_t bytes = byte_count(type, shape);
    std::optional<ShadowMemory::Handle> handle = {};
    /// Without a handle. A parameter has one row for each thread.
    std::optional<Array> values = {};
    bool is_writable = true;
  };

  Address add_tensor(Region region);
  ShadowMemory::Handle declare(const Region& region);
  Region& region_at(Address address);
  std::byte* bytes_at(const Region& region, Address address) const;
  uint64_t read_element(const Region& region, Address address, Access access);
  void write_element(const Region& region, Address address, uint64_t value, Access access);

  Doubts& doubts_;
  Arena names_;
  ShadowMemory shadow_;
  std::vector<Region> tensors_;
  std::vector<Region> variables_;
  int64_t thread_ = 0;
  int64_t phase_ = 0;
  const Statement* statement_ = nullptr;
};

}  // namespace tilesmith::oracle::ptx
