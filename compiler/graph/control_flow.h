// Branches and loops. A model that has them is still one workload, whose tensors are cut into basic
// blocks. Each block but the last ends in an exit, whose jumps hand values to the parameters of
// other blocks. This doubles X until it reaches 100:
//
//   block 0   output First[]: f32 = X[]
//             output Enters[]: bool = X[] < 100.0      true: to 1, with V = First
//                                                      false: to 2, with Last = First
//   block 1   input V: f32[]
//             output Next[]: f32 = V[] * 2.0
//             output Repeats[]: bool = Next[] < 100.0  true: to 1, with V = Next
//                                                      false: to 2, with Last = Next
//   block 2   input Last: f32[]
//             output Y[]: f32 = Last[]
//
// Graph passes see only the workload, and keep to the blocks all the same. Parameters are inputs
// without a port, and every block but the first starts with one, if only an unused one. What a
// block hands on, or a later block reads, is an output without a port. Passes keep inputs and
// outputs in order, never fuse an output into its reader, and merge nothing across an input.
#pragma once

#include <map>
#include <vector>

#include "ir/workload.h"

namespace tilesmith {

/// `from` is an output of the block that ends, which no other block reads. `to` is a parameter.
struct Handover {
  TensorName from;
  TensorName to;
};

struct SizeSetting {
  Expr size;
  Expr length;
};

struct Jump {
  size_t to = 0;  ///< A block.
  std::vector<Handover> handovers = {};
  /// Each `from` is collected as one more row of its `to`.
  std::vector<Handover> rows = {};
  /// These parameters then get the rows that were collected for them, along their first axis.
  std::vector<TensorName> stacks = {};
  /// For the sizes of parameters. All lengths are taken before any size changes.
  std::vector<SizeSetting> settings = {};
};

struct BlockExit {
  /// The block's last tensor, an output that no tensor reads.
  TensorName last;
  /// One, or else `last` is a scalar bool, and there is one for false and one for true.
  std::vector<Jump> jumps;
};

/// The block of each tensor. `exits` end the blocks, in order.
std::map<TensorName, size_t> blocks_of(const Workload& workload,
                                       const std::vector<BlockExit>& exits);

/// Whether every run goes through a block exactly once.
bool runs_once(size_t block, const std::vector<BlockExit>& exits);
bool has_loop(const std::vector<BlockExit>& exits);

/// Makes an output of each let that another block needs, unless it is made of consts alone.
void separate_blocks(Workload& workload, const std::vector<BlockExit>& exits);

}  // namespace tilesmith
