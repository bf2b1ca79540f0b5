#include "oracle/native/ptx_code.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "driver/device_kernel.h"
#include "oracle/interpret/ptx/speculation.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {
namespace {

/// Some hundreds of megabytes, and some tens of seconds.
constexpr int64_t most_records = 1 << 23;
constexpr int64_t most_instructions = 1 << 26;
constexpr int64_t most_sampled_blocks = 48;

ptx::Module parsed(std::string_view text) try {
  return ptx::parse_module(text);
} catch (const InputError& error) {
  throw CannotFollow{fmt::format("line {} of the PTX: {}", error.position().line, error.what())};
}

/// Steps of the golden ratio spread evenly over every axis of a grid, and so meet the blocks at its
/// edges about as often as is their share.
std::vector<int64_t> sample_of(int64_t blocks) {
  std::vector<int64_t> sample(std::min(blocks, most_sampled_blocks));
  auto step = std::llround(static_cast<double>(blocks) / std::numbers::phi);
  while (std::gcd(step, blocks) > 1) ++step;
  for (size_t i = 1; i < sample.size(); ++i) sample[i] = (sample[i - 1] + step) % blocks;
  return sample;
}

int64_t product_of(const std::array<unsigned, 3>& extents) {
  return int64_t{extents[0]} * extents[1] * extents[2];
}

}  // namespace

PtxCode::PtxCode(std::string_view text) : module_(parsed(text)) {}

ptx::Counts PtxCode::launch(const DeviceLaunch& launch, const LaunchShape& shape,
                            std::span<const ptx::Address> buffers, ptx::Memory& memory,
                            const ptx::LaunchOptions& options) {
  const ptx::Function* entry = module_.find(launch.function);
  invariant(entry != nullptr, "the PTX has each function of its source");
  if (!programs_.contains(launch.function))
    programs_.emplace(launch.function, ptx::link(module_, *entry));
  std::vector<uint64_t> arguments;
  arguments.reserve(launch.arguments.size());
  for (const size_t place : launch.arguments) arguments.push_back(buffers[place]);
  return ptx::launch(programs_.at(launch.function), shape, arguments, memory, options);
}

Arrays PtxCode::outputs_of(const Kernel& kernel, const GpuFunctions& functions,
                           const KernelCall& call, const Arrays& inputs, ptx::Memory& memory) {
  std::vector<ptx::Address> buffers;
  for (const Buffer& buffer : call.parameters) {
    const std::string& name = buffer.name.str();
    buffers.push_back(buffer.role < Role::Let ? memory.add_input(name, inputs.at(name))
                                              : memory.add_output(name, buffer.type, buffer.shape));
  }
  buffers.push_back(memory.add_output("workspace", Type::U8, {call.workspace.common}));

  int64_t left = most_instructions;
  for (const auto* part : {&functions.setup, &functions.body}) {
    memory.discard(buffers.back());
    for (const DeviceLaunch& each : launches_of(*part, kernel)) {
      const LaunchShape shape = shape_at(each, call.sizes);
      left -= launch(each, shape, buffers, memory, {.limit = left}).instructions;
    }
  }
  Arrays outputs;
  for (size_t i = 0; i < call.parameters.size(); ++i) {
    if (call.parameters[i].role == Role::Output)
      outputs.emplace(call.parameters[i].name.str(), memory.contents(buffers[i]));
  }
  return outputs;
}

Execution PtxCode::run(const Kernel& kernel, const GpuFunctions& functions, const SizeValues& sizes,
                       const Arrays& tensors) try {
  const KernelCall call(kernel, sizes);
  const Arrays inputs = call.with_sizes(tensors);
  const auto run_all = [&](ptx::Memory& memory) {
    return outputs_of(kernel, functions, call, inputs, memory);
  };
  return {.outputs = ptx::run_judging_doubts(run_all, most_records)};
} catch (Fault& fault) {
  return {.fault = std::move(fault)};
}

std::vector<PtxCode::Estimate> PtxCode::estimate(const Kernel& kernel,
                                                 const GpuFunctions& functions,
                                                 const SizeValues& sizes, const Arrays& tensors) {
  const KernelCall call(kernel, sizes);
  const Arrays given = call.with_sizes(tensors);
  ptx::Doubts unheeded;
  ptx::Memory memory(unheeded);
  std::vector<ptx::Address> buffers;
  for (const Buffer& buffer : call.parameters) {
    const auto values = buffer.role < Role::Let ? given.find(buffer.name.str()) : given.end();
    buffers.push_back(memory.add_unwatched(buffer.name.str(), values == given.end()
                                                                  ? Array(buffer.type, buffer.shape)
                                                                  : values->second));
  }
  buffers.push_back(memory.add_unwatched("workspace", Array(Type::U8, {call.workspace.common})));

  std::vector<Estimate> estimates;
  for (const DeviceLaunch& each : launches_of(functions.body, kernel)) {
    const LaunchShape shape = shape_at(each, call.sizes);
    const int64_t blocks = product_of(shape.blocks);
    if (blocks == 0) continue;
    const std::vector<int64_t> sample = sample_of(blocks);
    ptx::Counts counts = launch(each, shape, buffers, memory, {.blocks = sample});
    const double scale = static_cast<double>(blocks) / static_cast<double>(sample.size());
    for (const auto& [name, count] : ptx::Counts::members)
      counts.*count = std::llround(static_cast<double>(counts.*count) * scale);
    estimates.push_back(
        {each.function, blocks, product_of(shape.threads), std::ssize(sample), counts});
  }
  return estimates;
}

}  // namespace tilesmith::oracle
