// The caller's side of tilesmith.h.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/plan_runner.h"

struct TilesmithContext;
struct TilesmithModel;

namespace tilesmith {

/// An exported library, loaded into this process. Copies share it.
class ExportedModel {
 public:
  /// Marks a sample whose values were generated, and are no input's own.
  static constexpr uint64_t seed_of_indices = UINT64_MAX;

  struct Sample {
    std::optional<Array> pinned;
    uint64_t seed = 0;
    Shape shape;
  };

  /// Throws InputError for a file that is no such library, and MissingDependency for one that this
  /// machine cannot load.
  explicit ExportedModel(const std::string& path);

  bool has_open_sizes() const;
  /// An open port has its `shape` and its `declaration`, but no formulas.
  const std::vector<Plan::Port>& inputs() const { return inputs_; }
  const std::vector<Plan::Port>& outputs() const { return outputs_; }
  /// One for each input.
  const std::vector<Sample>& samples() const { return samples_; }
  std::vector<std::string> size_names() const;
  /// A shape for each input, to go with those of some inputs and the values of some sizes, by their
  /// names. The other sizes are those of the samples. Throws InputError for one out of range.
  std::vector<Shape> input_shapes(const std::map<std::string, Shape, std::less<>>& shapes,
                                  const std::map<std::string, int64_t>& sizes) const;

 private:
  friend class ExportedContext;

  std::string path_;
  std::shared_ptr<void> library_;
  const TilesmithModel* table_ = nullptr;
  std::vector<Plan::Port> inputs_;
  std::vector<Plan::Port> outputs_;
  std::vector<Sample> samples_;
};

/// A status of the library's becomes the error of support/error.h that has the same exit code.
class ExportedContext {
 public:
  ExportedContext(ExportedModel model, int threads);

  /// Empty for a CPU.
  std::string device() const;
  /// By the names of the ports. The next run overwrites the outputs.
  const Arrays& run(const Arrays& inputs);

 private:
  ExportedModel model_;
  std::unique_ptr<TilesmithContext, void (*)(TilesmithContext*)> context_;
  std::optional<PortArrays> fixed_outputs_;  ///< Unless the library has open sizes.
  Arrays kept_outputs_;
};

}  // namespace tilesmith
