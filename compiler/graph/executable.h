// Runs a model's tasks, one after another.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "driver/compile.h"
#include "graph/model.h"
#include "graph/partition.h"

namespace tilesmith {

/// Owns the model's outputs and all its scratch memory, so `run` allocates nothing.
class Executable {
 public:
  /// `code` is each task's. Every call gets its consts, and its `setup` runs. `pool` outlives this.
  Executable(const Model& model, std::span<const TaskCall> calls,
             std::span<const CompiledKernel> code, ThreadPool& pool);

  /// `inputs` holds each of the model's, by its port's name. The outputs go by theirs, and the next
  /// run overwrites them. `after_call` hears the place of each call that has ended.
  const Arrays& run(const Arrays& inputs, const std::function<void(size_t)>& after_call = {});

 private:
  struct Input {
    std::string name;
    Type type;
    Shape shape;
    size_t slot;
  };
  struct Call {
    BoundKernel kernel;
    std::vector<size_t> slots;  ///< One for each of the kernel's operands.
  };

  ThreadPool* pool_;
  std::vector<Input> inputs_;
  std::vector<Call> calls_;
  std::vector<void*> addresses_;  ///< By slot, which is a tensor's place in the model.
  std::vector<void*> operands_;
  Arrays outputs_;
  Array intermediates_{Type::U8, {0}};
  Array workspace_{Type::U8, {0}};
};

/// Folds, fuses, compiles under default schedules, and runs once.
Arrays run_model(Model model, const Arrays& inputs, ThreadPool& pool);

}  // namespace tilesmith
