// Lays out a kernel and its callees as one program. No function calls itself, so each has its own
// registers and variables, and there is no stack.
#pragma once

#include "oracle/interpret/ptx/program.h"

namespace tilesmith::oracle::ptx {

/// Whatever is amiss throws CannotFollow.
class Linker {
 public:
  struct Callee {
    const Function* function;
    size_t start;  ///< Its first instruction.
    Slot return_place;
  };

  Linker(const Module& module, const Function& entry);
  Program link() &&;

  // These are for the function and the statement that are being decoded.
  const Callee& present() const { return callees_[present_]; }
  size_t next_place() const { return program_.code.size() + 1; }
  Slot slot_of(const Term& term, Scalar type);
  Callee callee(const std::string& name);

  Slot literal(uint64_t bits);
  /// By its place in the module.
  Address address_of(size_t variable);
  int64_t bytes_of(size_t variable) const { return module_.variables[variable].bytes; }
  void note_access(Space space, int bytes);

 private:
  Slot slot_named(const std::string& name);
  void add(const Function& function);

  const Module& module_;
  Program program_;
  std::vector<Callee> callees_;
  size_t present_ = 0;
  size_t length_ = 0;  ///< Of all their code.
  std::map<uint64_t, Slot> registers_;
  std::map<std::string, Slot> named_;
  std::map<size_t, Address> addresses_;
};

}  // namespace tilesmith::oracle::ptx
