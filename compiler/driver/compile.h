// From a kernel to something that runs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/native_code.h"
#include "ir/kernel.h"
#include "runtime/thread_pool.h"

namespace tilesmith {

/// Native code for the host, which has all the features of `cpu`. Copies share it.
class CompiledKernel {
 public:
  explicit CompiledKernel(const Kernel& kernel, Optimization optimization = Optimization::Full,
                          const Cpu& cpu = native_cpu());
  /// For a kernel whose body is to run elsewhere.
  static CompiledKernel without_body(const Kernel& kernel);

  /// Flat, as lowering leaves them.
  const std::vector<Buffer>& parameters() const;
  WorkspaceSize workspace() const;
  KernelEntry body() const;
  /// Where its machine code is, for a profiler.
  std::span<const std::byte> text() const;

  /// Runs `setup`. Returns, for each parameter, its values if it is a const or a let that the body
  /// reads. `constants` holds a value for each const parameter, and may hold others.
  std::vector<std::optional<Array>> prepare(const Arrays& constants, ThreadPool& pool) const;

  /// `arguments` point to the parameters, in order, each aligned to its element. `workspace` has
  /// `workspace().total(pool.workers())` bytes, aligned to 64. `setup` touches no input or output.
  void setup(std::span<void* const> arguments, std::byte* workspace, ThreadPool& pool) const;
  void run(std::span<void* const> arguments, std::byte* workspace, ThreadPool& pool) const;

 private:
  struct State;
  CompiledKernel() = default;

  std::shared_ptr<const State> state_;
};

/// A compiled kernel with its consts bound and its `setup` run. Running it allocates nothing.
class BoundKernel {
 public:
  /// `constants` are as for `CompiledKernel::prepare`.
  BoundKernel(CompiledKernel code, const Arrays& constants, ThreadPool& pool);

  /// The inputs, then the outputs, each in the order of the workload.
  const std::vector<Buffer>& operands() const { return operands_; }
  WorkspaceSize workspace() const { return code_.workspace(); }
  void run(std::span<void* const> operands, std::byte* workspace, ThreadPool& pool);

 private:
  CompiledKernel code_;
  std::vector<Buffer> operands_;
  std::vector<size_t> operand_slots_;
  std::vector<std::optional<Array>> constants_;
  std::vector<void*> arguments_;
};

}  // namespace tilesmith
