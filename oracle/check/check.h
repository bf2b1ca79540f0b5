// Runs the oracles on one case.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "driver/compiled_kernel.h"
#include "ir/case.h"
#include "lower/lower.h"
#include "onnx/import.h"
#include "oracle/check/verdict.h"
#include "schedule/schedule.h"

namespace tilesmith {

namespace oracle {
class NativeBatch;
class Runner;
class Testbed;
}  // namespace oracle

struct CheckOptions {
  /// The doors for planted faults. The target is always the case's, and the verifier always on.
  /// Hooks may be called again, for the same step or pass, while a fault is being blamed.
  ScheduleOptions schedule;
  LowerOptions lower;
  std::function<Model(const OnnxModel&, const ImportOptions&)> import = import_model;
  std::function<void(std::string& text)> after_printing;  ///< Of code for a GPU.

  /// Native code is built and run at each of these. None leaves the native run out, and on a GPU
  /// all the oracles of generated text. A model is built at the last.
  std::vector<Optimization> optimizations = {Optimization::Minimal, Optimization::Full};
  int threads = 2;
  /// Native code uses its features, which this machine has, and default schedules are made for it.
  Cpu cpu = native_cpu();
  /// On a GPU, the simulator too.
  bool loop_interpreter = true;
  /// Whether a model is also exported, and its library run in a fresh process.
  bool export_models = false;
  /// For GPU code. A caller that checks many cases keeps one; otherwise each check makes its own.
  std::shared_ptr<oracle::Testbed> testbed;
  /// Code also runs there, and default schedules are made for its CPU.
  std::shared_ptr<oracle::Runner> runner;
  /// If it is set, a small case for a CPU that passes the other oracles joins it, and its native
  /// runs are the batch's to make. It is for `cpu`, and for the only one of `optimizations`.
  oracle::NativeBatch* batch = nullptr;

  /// Every style of generated values, or only `seeded_style`. That one is always tried first, so
  /// trying them all reproduces the finding that it alone gave.
  bool all_styles = true;
  /// Whether elements that stay undecided are tried on more inputs, and then reported.
  bool insists = false;
  /// Whether a case's trace is the tuner's, and so owes the accuracy of a default schedule.
  bool is_tuned = false;

  /// Beyond this many iterations, fingerprints take the place of the loop interpreter. Each element
  /// of a native run is compared with plain loops, and the reference judges samples and the worst
  /// differences.
  int64_t iteration_limit = int64_t{1} << 22;

  /// The lane machine takes some ten million steps a second, and gives up after this many.
  int64_t fingerprint_limit = int64_t{1} << 32;
  double seconds_for_a_witness = 20;
  /// Oclgrind and the PTX interpreter follow some million operations a second, and are skipped
  /// beyond this many.
  double oclgrind_limit = 0x1p28;
  /// Whether to search for the step or the pass that is to blame for a fault.
  bool blames = true;
  /// If not empty, no other rule is tried for the blame. A reducer knows which one it is after.
  std::string suspected_rule;
  /// Hears the primitive, pass or oracle that is about to run, so that whoever outlives a crash
  /// or a hang can blame it.
  std::function<void(std::string_view activity)> on_activity;
  /// Likewise for a device or a compiler that a machine may lack, and an empty name after it.
  std::function<void(std::string_view device)> on_device;
};

/// Validates, schedules, lowers and runs the case, and holds it to its expectations. Throws
/// InputError for an invalid workload or trace. An InternalError becomes a finding.
Verdict check(const Case& tile, const CheckOptions& options = {});

/// Likewise for cases of one GPU target that the simulator has passed. Their code goes through each
/// compiler at once. A compiler's rejection of one case shows in all. `on_case` hears which case is
/// about to run. After a fault on a device, the rest get no verdict.
std::vector<Verdict> check_together(std::span<const Case> tiles, const CheckOptions& options,
                                    const std::function<void(size_t)>& on_case);

}  // namespace tilesmith
