// A whole model, as one workload.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "arith/analyzer.h"
#include "graph/control_flow.h"
#include "ir/case.h"
#include "ir/workload.h"
#include "runtime/index_range.h"

namespace tilesmith {

/// The model's name for a tensor may be any text, so the workload has a name of its own for it.
struct Port {
  std::string name;
  TensorName tensor;
};

/// An output of the workload that has no port: the `distance_of` a gather's farthest index.
struct IndexCheck {
  TensorName farthest;
  IndexRange range;
};

/// A size that depends on data. It is the value of an output of the workload that has no port, and
/// that comes before every tensor with that size.
struct SizeReading {
  Expr size;
  TensorName value;
};

/// Two lengths that a run refuses to go on with unless they are equal. The workload is valid even
/// where they are not.
struct SizeRequirement {
  Expr left;
  Expr right;
  std::string complaint;
  size_t block = 0;  ///< It binds only the runs that come to this one.
};

struct Model {
  Workload workload;  ///< Every const has its values.
  std::vector<Port> inputs;
  std::vector<Port> outputs;  ///< Each has a tensor of its own, even if its name comes twice.
  std::vector<IndexCheck> index_checks = {};
  /// Whether the tensors that pass between tasks share memory, where their lifetimes allow.
  bool shares_memory = true;
  /// What the user calls each size, where that is not its name.
  std::map<std::string, std::string, std::less<>> size_labels = {};
  /// Ranges that a run is held to, within those that the code is compiled for.
  std::map<std::string, Interval, std::less<>> narrowed = {};
  std::vector<SizeReading> readings = {};
  std::vector<SizeRequirement> requirements = {};
  std::vector<BlockExit> exits = {};  ///< Of its branches and loops.
};

/// One axis for each extent, named `i0`, `i1`, ... after `letter`.
std::vector<Axis> axes_over(Arena& arena, char letter, const Shape& extents);

/// Likewise for lengths that may be open.
std::vector<Axis> axes_over(char letter, std::span<const Expr> lengths);

/// In the order of its plan.
std::vector<Expr> sizes_of(const Model& model);

/// Whether a size is read, or set by a jump, and so does not follow from the inputs' shapes.
bool depends_on_data(const Model& model, Expr size);
/// Whether the values of the inputs may decide a size, or which blocks run.
inline bool depends_on_data(const Model& model) {
  return !model.readings.empty() || !model.exits.empty();
}

/// With the range that `narrowed` gives it, if any.
Interval range_of(const Model& model, Expr size);

/// As text, in which each size goes by what the user calls it.
std::string with_labels(const Model& model, Expr length);
/// Likewise, without the sizes that depend on data.
SizeValues with_labels(const Model& model, const SizeValues& sizes);
/// As in `f32[batch, 3]`.
std::string declaration_of(const Model& model, const Tensor& tensor);

/// With a port for each input and output, under its own name.
Model whole_model(const Workload& workload);

}  // namespace tilesmith
