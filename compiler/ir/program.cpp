#include "ir/program.h"

#include <algorithm>

#include "support/error.h"

namespace tilesmith {
namespace {

auto& buffer_named(auto& buffers, TensorName name) {
  const auto found = std::ranges::find(buffers, name, &Buffer::name);
  if (found == buffers.end()) internal_error("the program has no buffer " + name.str());
  return *found;
}

}  // namespace

std::string_view to_string(LoopKind kind) {
  constexpr std::array names = {"serial",      "unrolled",    "parallel",   "vector",
                                "blockIdx.x",  "blockIdx.y",  "blockIdx.z", "threadIdx.x",
                                "threadIdx.y", "threadIdx.z", "vthread.x",  "vthread.y",
                                "vthread.z"};
  return names[static_cast<size_t>(kind)];
}

std::string_view to_string(Scope scope) {
  constexpr std::array names = {"global", "shared", "local"};
  return names[static_cast<size_t>(scope)];
}

const Buffer& Program::buffer(TensorName name) const {
  return buffer_named(buffers, name);
}
Buffer& Program::buffer(TensorName name) {
  return buffer_named(buffers, name);
}

}  // namespace tilesmith
