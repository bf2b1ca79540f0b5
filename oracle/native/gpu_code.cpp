#include "oracle/native/gpu_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text/print.h"
#include "lower/open_sizes.h"
#include "lower/walk.h"
#include "oracle/check/compilation.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {
namespace {

/// Poisoned bytes after each buffer, which show a write beyond its end.
constexpr int64_t guard_bytes = 256;

constexpr const char* ptx_oracle = "PTX";
constexpr const char* too_long = "the kernel is too long for it";

Execution run_on(Device& device, const DeviceModule& module, const Kernel& kernel,
                 const GpuFunctions& functions, const SizeValues& sizes, const Arrays& tensors) {
  const KernelCall call(kernel, sizes);
  const Arrays inputs = call.with_sizes(tensors);
  std::vector<Buffer> buffers = call.parameters;
  buffers.push_back({.name = kernel.arena->tensor("the workspace"),
                     .type = Type::U8,
                     .shape = {call.workspace.common}});
  std::vector<Array> images;
  std::vector<DeviceMemory> memory;
  for (const Buffer& buffer : buffers) {
    const auto image =
        images.emplace_back(Type::U8, Shape{byte_count(buffer.type, buffer.shape) + guard_bytes})
            .bytes();
    std::ranges::fill(image, poison);
    if (buffer.role < Role::Let)
      std::ranges::copy(inputs.at(buffer.name.str()).bytes(), image.begin());
    device.write(memory.emplace_back(device.allocate(image.size())), image);
  }

  Execution execution;
  try {
    launch_all(device, module, launches_of(functions.setup, kernel), memory);
    device.write(memory.back(), images.back().bytes());
    launch_all(device, module, launches_of(functions.body, kernel), memory, call.sizes);
    for (size_t i = 0; i < buffers.size(); ++i) {
      const Buffer& buffer = buffers[i];
      const Array after = images[i].clone();
      device.read(memory[i], after.bytes());
      const size_t kept = buffer.role < Role::Let ? after.bytes().size() : guard_bytes;
      if (!std::ranges::equal(after.bytes().last(kept), images[i].bytes().last(kept))) {
        throw buffer.role < Role::Let
            ? Fault{Finding::Kind::InputChanged, buffer.name.str() + " is changed"}
            : Fault{Finding::Kind::OutOfBounds,
                    "there is a write beyond the end of " + buffer.name.str()};
      }
      if (buffer.role != Role::Output) continue;
      const Array& output =
          execution.outputs.try_emplace(buffer.name.str(), buffer.type, buffer.shape).first->second;
      std::ranges::copy(after.bytes().first(output.bytes().size()), output.bytes().begin());
    }
  } catch (Fault& fault) {
    return {.fault = std::move(fault)};
  }
  return execution;
}

double operations_in(const Block& block) {
  double total = 0;
  for (const Statement& statement : block) {
    double times = 1;
    if (const auto* loop = std::get_if<For>(&statement))
      times = static_cast<double>(loop->extent.int_value());
    if (const auto* launch = std::get_if<Launch>(&statement))
      times =
          static_cast<double>(launch->grid.blocks()) * static_cast<double>(launch->grid.threads());
    for (const Expr* e : expressions_of(statement))
      for_each_node(*e, [&](Expr) { total += times; });
    for (const Block* inner : blocks_of(statement)) total += times * operations_in(*inner);
  }
  return total;
}

}  // namespace

double operations_in(const Kernel& kernel) {
  return operations_in(kernel.setup) + operations_in(kernel.body);
}

std::optional<Finding> attempt_oracle(const std::string& oracle, std::string_view suspect,
                                      const CheckOptions& options, Verdict& verdict,
                                      const std::function<void()>& act) {
  std::optional<Finding> error;
  if (options.on_device) options.on_device(oracle);
  try {
    error = attempt(suspect, options, act);
    if (error) error->oracle = error->device = oracle;
    verdict.ran(oracle);
  } catch (const DiskFault&) {
    throw;
  } catch (const MissingDependency& missing) {
    verdict.skip(oracle, missing.what());
  }
  if (options.on_device) options.on_device({});
  return error;
}

GpuCode::GpuCode(std::vector<const Kernel*> kernels, const CheckOptions& options)
    : kernels_(std::move(kernels)), testbed_(*options.testbed) {
  GpuSource source(kernels_.front()->target.kind);
  for (const Kernel* kernel : kernels_) functions_.push_back(source.add(*kernel));
  text_ = source.text();
  if (options.after_printing) options.after_printing(text_);
}

std::optional<Finding> GpuCode::compile(const CheckOptions& options, Verdict& verdict) {
  const Target& target = kernels_.front()->target;
  if (target.kind != Target::Kind::Cuda) return std::nullopt;
  return attempt_oracle("NVRTC", "codegen", options, verdict, [&] {
    if (!ptx_) ptx_ = compile_cuda(text_, target, testbed_.nvrtc()).images.ptx;
  });
}

std::optional<Execution> GpuCode::interpret_ptx(const Kernel& kernel, const GpuFunctions& functions,
                                                const SizeValues& sizes, const Arrays& inputs,
                                                Verdict& verdict) {
  try {
    if (!parsed_ptx_) parsed_ptx_.emplace(ptx_.value());
    Execution execution = parsed_ptx_->run(kernel, functions, sizes, inputs);
    verdict.ran(ptx_oracle);
    return execution;
  } catch (const OverLimit&) {
    verdict.skip(ptx_oracle, too_long);
  } catch (const CannotFollow& obstacle) {
    verdict.undecided = "the PTX interpreter cannot follow " + obstacle.what;
    verdict.skip(ptx_oracle, verdict.undecided);
  }
  return std::nullopt;
}

std::optional<Finding> GpuCode::run(const Kernel& kernel, const SizeValues& sizes,
                                    const Arrays& inputs, const DeviceJudge& judge,
                                    bool with_simulators, std::string_view suspect,
                                    const CheckOptions& options, Verdict& verdict) {
  const GpuFunctions& functions =
      functions_[std::ranges::find(kernels_, &kernel) - kernels_.begin()];
  const auto found_by = [&](const std::string& oracle, Finding finding) {
    finding.message.insert(0, oracle + ": ");
    finding.oracle = finding.device = oracle;
    finding.before = to_string(kernel);
    return finding;
  };
  const auto blamed = [&](const Fault& fault) {
    return Finding{.kind = fault.kind, .blame = std::string(suspect), .message = fault.message};
  };
  if (ptx_ && with_simulators) {
    const auto execution = interpret_ptx(kernel, functions, sizes, inputs, verdict);
    if (const auto fault = execution ? judge(*execution, {}) : std::nullopt)
      return found_by(ptx_oracle, blamed(*fault));
  } else if (kernel.target.kind == Target::Kind::Cuda) {
    verdict.skip(ptx_oracle, ptx_ ? too_long : "it needs NVRTC");
  }
  for (const auto& [name, device, missing, is_simulator] : testbed_.stations(kernel.target.kind)) {
    if (!device || (is_simulator && !with_simulators)) {
      verdict.skip(name, device ? too_long : missing);
      continue;
    }
    std::optional<Fault> fault;
    std::optional<Finding> finding = attempt_oracle(name, suspect, options, verdict, [&] {
      require_fit(needs_of({&kernel, 1}), device->info());
      DeviceModule& module = modules_[device.get()];
      try {
        if (!module) module = device->build(text_);
        fault = judge(run_on(*device, module, kernel, functions, sizes, inputs), device->info());
      } catch (const DeviceFault& error) {
        testbed_.is_damaged = true;
        fault = {Finding::Kind::Crash, error.what()};
      }
    });
    if (fault) finding = blamed(*fault);
    if (finding) return found_by(name, *finding);
  }
  return std::nullopt;
}

std::string second_opinion(const Kernel& kernel, const Arrays& inputs, Finding::Kind kind,
                           Testbed& testbed) {
  Device* oclgrind = testbed.stations(Target::Kind::OpenCl).front().device.get();
  GpuSource source(Target::Kind::OpenCl);
  const GpuFunctions functions = source.add(kernel);
  const std::string text = source.text();
  if (oclgrind == nullptr || text.contains("__shfl_xor_sync")) return {};
  const std::optional<Fault> fault =
      run_on(*oclgrind, oclgrind->build(text), kernel, functions, {}, inputs).fault;
  if (!fault) return "\n  Oclgrind finds nothing";
  return fmt::format("\n  Oclgrind {}: {}", fault->kind == kind ? "agrees" : "says",
                     fault->message);
}

}  // namespace tilesmith::oracle
