#include "oracle/interpret/ptx/linker.h"

#include <algorithm>

#include "oracle/interpret/ptx/decoder.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle::ptx {
namespace {

Special special_named(std::string_view name) {
  const size_t axis = std::string_view("xyz").find(name.back());
  if (name.size() > 2 && name.end()[-2] == '.' && axis != name.npos) {
    const std::string_view stem = name.substr(0, name.size() - 2);
    if (stem == "%tid")
      return [=](const Grid& grid, int64_t, int64_t thread) {
        return coordinates(thread, grid.thread_axes())[axis];
      };
    if (stem == "%ctaid")
      return [=](const Grid& grid, int64_t block, int64_t) {
        return coordinates(block, grid.block_axes())[axis];
      };
    if (stem == "%ntid" || stem == "%nctaid")
      return [place = axis + (stem == "%ntid" ? 3 : 0)](const Grid& grid, int64_t, int64_t) {
        return grid.axes[place].extent;
      };
  }
  using OfLane = uint64_t (*)(uint64_t lane);
  static const std::map<std::string_view, OfLane> of_lanes = {
      {"WARP_SZ", [](uint64_t) -> uint64_t { return warp_size; }},
      {"%laneid", [](uint64_t lane) { return lane; }},
      {"%lanemask_eq", [](uint64_t lane) { return uint64_t{1} << lane; }},
      {"%lanemask_lt", [](uint64_t lane) { return (uint64_t{1} << lane) - 1; }},
      {"%lanemask_le", [](uint64_t lane) { return (uint64_t{2} << lane) - 1; }},
      {"%lanemask_ge", [](uint64_t lane) { return -(uint64_t{1} << lane); }},
      {"%lanemask_gt", [](uint64_t lane) { return -(uint64_t{2} << lane); }}};
  const auto found = of_lanes.find(name);
  if (found == of_lanes.end()) throw CannotFollow{"the name `" + std::string(name) + "`"};
  return [of_lane = found->second](const Grid&, int64_t, int64_t thread) {
    return of_lane(thread % warp_size);
  };
}

}  // namespace

Linker::Linker(const Module& module, const Function& entry) : module_(module) {
  for (const size_t parameter : entry.parameters) address_of(parameter);
  program_.parameters = entry.parameters.size();
  add(entry);
}

/// Each function gets a `ret` after its last statement.
void Linker::add(const Function& function) {
  callees_.push_back({&function, length_, program_.return_places.emplace_back(program_.slots++)});
  length_ += function.body.size() + 1;
}

Program Linker::link() && {
  static const Statement last = {.opcode = "ret"};
  for (; present_ < callees_.size(); ++present_) {
    registers_.clear();
    for (const Statement& statement : present().function->body)
      program_.code.push_back(decode(statement, *this));
    program_.code.push_back(decode(last, *this));
  }
  return std::move(program_);
}

Linker::Callee Linker::callee(const std::string& name) {
  const Function* function = module_.find(name);
  if (function == nullptr || function->is_entry || function == present().function)
    throw CannotFollow{"a call of `" + name + "`"};
  const auto known = std::ranges::find(callees_, function, &Callee::function);
  if (known != callees_.end()) return *known;
  add(*function);
  return callees_.back();
}

Slot Linker::literal(uint64_t bits) {
  const auto [known, is_new] = program_.literals.emplace(bits, program_.slots);
  if (is_new) ++program_.slots;
  return known->second;
}

Slot Linker::slot_named(const std::string& name) {
  const auto [known, is_new] = named_.emplace(name, program_.slots);
  if (is_new) ++program_.slots;
  if (is_new && name != "_") program_.specials.emplace_back(known->second, special_named(name));
  return known->second;
}

Slot Linker::slot_of(const Term& term, Scalar type) {
  switch (term.kind) {
    case Term::Kind::Register: {
      const auto [known, is_new] = registers_.emplace(term.value, program_.slots);
      if (is_new) ++program_.slots;
      return known->second;
    }
    case Term::Kind::Variable: return literal(address_of(term.value));
    case Term::Kind::Name: return slot_named(term.name);
    default: return literal(bits_as(term, type));
  }
}

Address Linker::address_of(size_t variable) {
  const Variable& own = module_.variables[variable];
  if (const auto known = addresses_.find(variable); known != addresses_.end()) return known->second;
  // All shared arrays without a size are the same memory.
  const auto twin = std::ranges::find_if(program_.variables, [&](const Variable& other) {
    return own.is_dynamic && other.is_dynamic && own.space == Space::Shared &&
           other.space == own.space;
  });
  const size_t number = twin - program_.variables.begin();
  if (number == program_.variables.size()) program_.variables.push_back(own);
  return addresses_[variable] = Memory::address_of_variable(number);
}

void Linker::note_access(Space space, int bytes) {
  for (auto& [watched, granule] : program_.granules) {
    if (space == watched || space == Space::Generic) granule = std::min(granule, bytes);
  }
}

Program link(const Module& module, const Function& entry) {
  return Linker(module, entry).link();
}

}  // namespace tilesmith::oracle::ptx
