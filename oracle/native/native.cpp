#include "oracle/native/native.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace tilesmith::oracle {
namespace {

std::optional<Fault> inspect_guards(std::string_view name, const GuardedBytes& memory) {
  const std::optional<int64_t> stray = memory.stray_write();
  if (!stray) return std::nullopt;
  return Fault{Finding::Kind::OutOfBounds,
               fmt::format("native code wrote to byte {} of {}, which has {} bytes", *stray, name,
                           memory.bytes().size())};
}

std::optional<Fault> inspect_input(const Buffer& buffer, std::span<const std::byte> now,
                                   const Array& given) {
  if (now.empty() || std::memcmp(now.data(), given.bytes().data(), now.size()) == 0) {
    return std::nullopt;
  }
  const int64_t byte = std::ranges::mismatch(now, given.bytes()).in1 - now.begin();
  return Fault{Finding::Kind::InputChanged,
               fmt::format("native code changed {}",
                           element_name(buffer.name, given.shape(), byte / size_of(buffer.type)))};
}

bool is_given(const Buffer& buffer) {
  return buffer.role == Role::Input || buffer.role == Role::Const;
}

}  // namespace

Execution run_native(const CompiledKernel& code, const Arrays& inputs, ThreadPool& pool,
                     GuardedBytes::Flush flush) {
  const Kernel closed = {.parameters = code.parameters(), .workspace = code.workspace()};
  return run_native(code, KernelCall(closed, {}), inputs, pool, flush);
}

Execution run_native(const CompiledKernel& code, const KernelCall& call, const Arrays& tensors,
                     ThreadPool& pool, GuardedBytes::Flush flush) {
  const std::vector<Buffer>& parameters = call.parameters;
  const Arrays inputs = call.with_sizes(tensors);
  std::vector<GuardedBytes> memory;
  std::vector<void*> arguments;
  for (const Buffer& buffer : parameters) {
    const size_t width = size_of(buffer.type);
    const std::span<std::byte> bytes =
        memory.emplace_back(element_count(buffer.shape) * width, width, flush).bytes();
    arguments.push_back(bytes.data());
    if (!is_given(buffer)) continue;
    const std::span<std::byte> given = inputs.at(buffer.name.str()).bytes();
    invariant(given.size() == bytes.size(), "a parameter has changed its size");
    std::ranges::copy(given, bytes.begin());
  }
  const GuardedBytes workspace(call.workspace.total(pool.workers()), 64, flush);

  code.setup(arguments, workspace.bytes().data(), pool);
  // A caller may give the two different workspaces.
  std::ranges::fill(workspace.bytes(), poison);
  code.run(arguments, workspace.bytes().data(), pool);

  if (auto fault = inspect_guards("the workspace", workspace)) return {.fault = fault};
  Execution execution;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Buffer& buffer = parameters[i];
    std::optional<Fault> fault = inspect_guards(buffer.name.str(), memory[i]);
    if (!fault && is_given(buffer)) {
      fault = inspect_input(buffer, memory[i].bytes(), inputs.at(buffer.name.str()));
    }
    if (fault) return {.fault = fault};
    if (buffer.role == Role::Output) {
      execution.outputs.emplace(buffer.name.str(),
                                Array(buffer.type, buffer.shape, memory[i].share()));
    }
  }
  return execution;
}

}  // namespace tilesmith::oracle
