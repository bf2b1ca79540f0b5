// The oracles on generated text: NVRTC and its PTX, the host run, Oclgrind, PoCL and real devices.
#pragma once

#include "driver/device_kernel.h"
#include "ir/case.h"
#include "oracle/check/check.h"
#include "oracle/interpret/execution.h"
#include "oracle/native/ptx_code.h"
#include "oracle/native/testbed.h"

namespace tilesmith::oracle {

/// Kernels of one target in one translation unit, which each compiler sees once.
class GpuCode {
 public:
  /// What is wrong with a run on this device, if anything.
  using DeviceJudge = std::function<std::optional<Fault>(const Execution&, const DeviceInfo&)>;

  /// The kernels and the options' testbed outlive this.
  GpuCode(std::vector<const Kernel*> kernels, const CheckOptions& options);

  /// Compiles the text with NVRTC, if it is CUDA.
  std::optional<Finding> compile(const CheckOptions& options, Verdict& verdict);
  /// Runs one of the kernels at each station, simulators only if `with_simulators`. A fault is
  /// blamed on `suspect`.
  std::optional<Finding> run(const Kernel& kernel, const SizeValues& sizes, const Arrays& inputs,
                             const DeviceJudge& judge, bool with_simulators,
                             std::string_view suspect, const CheckOptions& options,
                             Verdict& verdict);

 private:
  /// Nothing if it was skipped, or could not follow the code.
  std::optional<Execution> interpret_ptx(const Kernel& kernel, const GpuFunctions& functions,
                                         const SizeValues& sizes, const Arrays& inputs,
                                         Verdict& verdict);

  std::vector<const Kernel*> kernels_;
  Testbed& testbed_;
  std::vector<GpuFunctions> functions_;
  std::string text_;
  std::optional<std::string> ptx_;
  std::optional<PtxCode> parsed_ptx_;
  std::map<const Device*, DeviceModule> modules_;
};

/// At most how many all the threads of all the launches evaluate.
double operations_in(const Kernel& kernel);

/// Runs `act` as `attempt` does. What the machine lacks makes the oracle a skipped one.
std::optional<Finding> attempt_oracle(const std::string& oracle, std::string_view suspect,
                                      const CheckOptions& options, Verdict& verdict,
                                      const std::function<void()>& act);

/// What Oclgrind says of a kernel in which the simulator found a fault of this kind, to end that
/// finding's message with. Empty if it cannot be asked.
std::string second_opinion(const Kernel& kernel, const Arrays& inputs, Finding::Kind kind,
                           Testbed& testbed);

}  // namespace tilesmith::oracle
