// Whether the compiled tasks of a model compute it. That is so if each kernel computes its task,
// and if the tasks, called on the memory that the plan gives them, are the model.
#pragma once

#include <functional>

#include "driver/compile.h"
#include "graph/passes.h"
#include "oracle/equivalence/equivalence.h"
#include "runtime/plan.h"

namespace tilesmith::oracle {

/// What the graph passes did to a model, where that cannot be told from the result alone.
class ModelHistory {
 public:
  explicit ModelHistory(const Workload& imported) : forms_{{"", imported}} {}

  void after_pass(const GraphPass& pass, const Workload& model);

  struct Form {
    std::string_view pass;
    Workload workload;
  };
  /// As imported, and then after each pass that changes rounding.
  const std::vector<Form>& forms() const { return forms_; }
  /// The values of the lets of the last form that have become consts.
  const std::map<TensorName, Array>& folded() const { return folded_; }

 private:
  std::vector<Form> forms_;
  std::map<TensorName, Array> folded_;
};

/// One verdict for each task. `on_task` hears how many are done, from any one thread at a time.
std::vector<Equivalence> verify_tasks(std::span<const Task> tasks, std::span<const Module> modules,
                                      const EquivalenceOptions& options,
                                      const std::function<void(size_t)>& on_task = {});

/// All that lies between the kernels, which are taken to be right. It seeks no witness. `model` is
/// what the passes have made, and `plan` leaves `setup` to be run.
Equivalence verify_between(const ModelHistory& history, const Model& model, const Partition& parts,
                           std::span<const Module> modules, const Plan& plan,
                           const EquivalenceOptions& options);

/// The workloads of two imported models, with the same names for their inputs and outputs. Throws
/// InputError unless those match.
std::array<Workload, 2> side_by_side(const Model& model, const Model& other);

}  // namespace tilesmith::oracle
