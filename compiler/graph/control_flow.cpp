#include "graph/control_flow.h"

#include <algorithm>
#include <set>

#include "analysis/constant_nests.h"
#include "graph/dependencies.h"

namespace tilesmith {

std::map<TensorName, size_t> blocks_of(const Workload& workload,
                                       const std::vector<BlockExit>& exits) {
  std::map<TensorName, size_t> blocks;
  size_t block = 0;
  for (const Tensor& tensor : workload.tensors) {
    blocks.emplace(tensor.name, block);
    if (block < exits.size() && tensor.name == exits[block].last) ++block;
  }
  return blocks;
}

bool runs_once(size_t block, const std::vector<BlockExit>& exits) {
  for (size_t from = 0; from < exits.size(); ++from) {
    for (const Jump& jump : exits[from].jumps) {
      if (from < block ? jump.to > block : jump.to <= block) return false;
    }
  }
  return true;
}

bool has_loop(const std::vector<BlockExit>& exits) {
  for (size_t from = 0; from < exits.size(); ++from) {
    if (std::ranges::min(exits[from].jumps, {}, &Jump::to).to <= from) return true;
  }
  return false;
}

void separate_blocks(Workload& workload, const std::vector<BlockExit>& exits) {
  if (exits.empty()) return;
  const std::map<TensorName, size_t> blocks = blocks_of(workload, exits);
  std::set<TensorName> read_elsewhere;
  for (const Tensor& tensor : without_dead_tensors(workload).tensors) {
    for (const TensorName operand : operands_of(tensor)) {
      if (blocks.at(operand) != blocks.at(tensor.name)) read_elsewhere.insert(operand);
    }
  }
  std::set<TensorName> constants;
  const auto is_constant = [&](TensorName name) { return constants.contains(name); };
  for (Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Const ||
        (tensor.role == Role::Let && !depends_on_sizes(*tensor.definition) &&
         std::ranges::all_of(operands_of(tensor), is_constant))) {
      constants.insert(tensor.name);
    } else if (tensor.role == Role::Let && read_elsewhere.contains(tensor.name)) {
      tensor.role = Role::Output;
    }
  }
}

}  // namespace tilesmith
