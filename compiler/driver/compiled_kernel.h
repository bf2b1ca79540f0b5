// A kernel's code, loaded into this process.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "driver/compile.h"
#include "runtime/thread_pool.h"

namespace tilesmith {

/// Native code for the host, which has all the features that it was made for. Copies share it.
class CompiledKernel {
 public:
  explicit CompiledKernel(const Module& module);
  /// With other code than its module has, as the oracles try.
  CompiledKernel(const Kernel& kernel, const CodeOptions& options);
  /// With its part of a batch.
  CompiledKernel(const Kernel& kernel, LoadedCode code);
  /// For a kernel whose body is to run elsewhere.
  static CompiledKernel without_body(const Kernel& kernel);

  /// Flat, as lowering leaves them.
  const std::vector<Buffer>& parameters() const { return parameters_; }
  WorkspaceSize workspace() const { return workspace_; }  ///< Without its open parts.
  KernelEntry body() const { return code_.body; }
  /// Where its machine code is, for a profiler.
  std::span<const std::byte> text() const { return code_.text; }

  /// Runs `setup`. Returns, for each parameter, its values if it is a const or a let that the body
  /// reads. `constants` holds a value for each const parameter, and may hold others.
  std::vector<std::optional<Array>> prepare(const Arrays& constants, ThreadPool& pool) const;

  /// `arguments` point to the parameters, in order, each aligned to its element. `workspace` has
  /// `workspace().total(pool.workers())` bytes, aligned to 64. `setup` touches no input or output.
  void setup(std::span<void* const> arguments, std::byte* workspace, ThreadPool& pool) const;
  void run(std::span<void* const> arguments, std::byte* workspace, ThreadPool& pool) const;

 private:
  std::shared_ptr<Arena> arena_;  ///< It holds the parameters' names.
  std::vector<Buffer> parameters_;
  std::set<TensorName> used_by_body_;
  WorkspaceSize workspace_;
  LoadedCode code_;
};

}  // namespace tilesmith
