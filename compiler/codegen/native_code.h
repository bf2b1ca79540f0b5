// Machine code for kernels. No LLVM header shows through this one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "ir/kernel_entry.h"
#include "support/machine/cpu.h"

namespace tilesmith {

/// How hard LLVM works. `Minimal` is for fuzzing, where compile time is most of the cost.
enum class Optimization : uint8_t { Minimal, Full };

enum class CodeForm : uint8_t { Object, Assembly, Llvm };

struct CodeOptions {
  Optimization optimization = Optimization::Full;
  Cpu cpu = native_cpu();
  /// Whether AddressSanitizer checks each access. Only a program that has its runtime can load
  /// that.
  bool sanitize = false;
  CodeForm form = CodeForm::Object;
  /// False for a library, whose `setup` has run by the time that it is exported.
  bool with_setup = true;
  size_t number = 0;  ///< Among the kernels that are linked together.
};

/// Kernels that go through LLVM as one module. Setting up its passes, its back end and the linker
/// is a third of what a small kernel costs, and a batch pays for that once.
class CodeBatch {
 public:
  /// Its kernels are numbered from `options.number` on.
  explicit CodeBatch(const CodeOptions& options);
  ~CodeBatch();

  /// Emits the kernel's LLVM IR, and verifies it. If that throws, the batch is as it was.
  void add(const Kernel& kernel);
  /// Runs LLVM's passes and its back end.
  std::string generate() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A batch of one. The JIT and exported libraries both link what this gives.
std::string generate_code(const Kernel& kernel, const CodeOptions& options);

struct LoadedCode {
  KernelEntry setup = nullptr;
  KernelEntry body = nullptr;
  std::span<const std::byte> text;  ///< All of the functions of its object file.
  std::shared_ptr<void> memory;     ///< The entries are valid while it lives.
};

/// Links an object file that was made with `options` into this process, and gives the code of each
/// of its kernels.
std::vector<LoadedCode> load_object(const std::string& object, const CodeOptions& options,
                                    size_t kernels = 1);

}  // namespace tilesmith
