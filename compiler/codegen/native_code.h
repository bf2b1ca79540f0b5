// Machine code for a kernel. No LLVM header shows through this one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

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

/// The JIT and exported libraries both link what this gives.
std::string generate_code(const Kernel& kernel, const CodeOptions& options);

struct LoadedCode {
  KernelEntry setup = nullptr;
  KernelEntry body = nullptr;
  std::span<const std::byte> text;  ///< All of its functions.
  std::shared_ptr<void> memory;     ///< The entries are valid while it lives.
};

/// Links an object file that was made with `options` into this process.
LoadedCode load_object(const std::string& object, const CodeOptions& options);

}  // namespace tilesmith
