// The part of a program that one step works on, as a small program of its own.
//
// It holds the sections of the loops and stages that the step names, every stage that writes or
// reads what those write, and every stage that writes what they read. An empty loop stands for
// whatever is left out between two sections, so a nest that the step inserts has one place in the
// whole program.
#pragma once

#include "schedule/arguments.h"
#include "schedule/indexed_program.h"

namespace tilesmith {

class ProgramExcerpt {
 public:
  /// `base` outlives it, unchanged.
  ProgramExcerpt(const IndexedProgram& base, const Arguments& arguments);

  Program program;

  /// By their numbers, the nests that the step has now in each section that it has changed.
  using Changed = std::map<size_t, std::span<const Node>>;
  Changed changed() const;

  IndexedProgram::Patch patch() const;

 private:
  const IndexedProgram& base_;
  IndexedProgram::Sections sections_;
  std::set<TensorName> tensors_;
};

}  // namespace tilesmith
