// Cases that have passed every other oracle, and wait for their native runs. Their kernels share
// one LLVM module.
#pragma once

#include <memory>
#include <vector>

#include "oracle/check/native_run.h"

namespace tilesmith::oracle {

/// Cases join it through `check`. Then it is built, and then each is run.
class NativeBatch {
 public:
  using Sittings = std::vector<std::unique_ptr<Sitting>>;

  NativeBatch(const Cpu& cpu, Optimization level)
      : options_{.optimization = level, .cpu = cpu}, module_(options_) {}

  /// Emits the kernel's LLVM IR at once, so that a fault of the code generator stays with its case.
  /// With a finding, the case has not joined.
  std::optional<Finding> add(const Kernel& kernel, Sittings sittings, const CheckOptions& options);
  size_t size() const { return members_.size(); }

  /// LLVM's passes, its back end and the linker. A failure here is no one case's.
  void build();
  /// The verdict of the native runs alone, on the case that joined at `place`.
  Verdict run(size_t place, const CheckOptions& options);

 private:
  struct Member {
    Kernel kernel;
    Sittings sittings;
  };

  CodeOptions options_;
  CodeBatch module_;
  std::vector<Member> members_;
  std::vector<LoadedCode> code_;  ///< Each member's, once it is built.
};

}  // namespace tilesmith::oracle
