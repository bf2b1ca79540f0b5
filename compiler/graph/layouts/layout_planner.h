// Chooses, for each call of a model, the layout in which its task works.
#pragma once

#include <functional>
#include <set>

#include "graph/layouts/blocking.h"
#include "graph/layouts/selection.h"
#include "graph/partition.h"

namespace tilesmith {

class LayoutPlanner {
 public:
  /// Times that lie closer than this are noise, and are no reason to leave the plain layout.
  static constexpr double doubt = 1.03;

  /// One way to make a call.
  struct Variant {
    size_t task;
    int64_t block = 0;             ///< 0 for the plain layout.
    std::set<TensorName> blocked;  ///< The model's tensors that it needs in those blocks.
  };

  /// The time of a task, if that is known. Only what is known is chosen.
  using Cost = std::function<std::optional<double>(size_t task)>;

  /// The model's inputs and outputs stay plain.
  LayoutPlanner(const Workload& model, Partition plain, std::span<const int64_t> blocks);

  /// The plain tasks, then their blocked variants, then the conversions between layouts.
  const std::vector<Task>& tasks() const { return parts_.tasks; }
  bool is_conversion(size_t task) const { return task >= first_conversion_; }

  /// For each call, with the plain one first.
  const std::vector<std::vector<Variant>>& variants() const { return variants_; }

  /// The variant of each call, such that kernels and conversions together take least.
  Selection::Choice choose(const Cost& cost) const;

  /// The calls, with those of the conversions, whose results it adds to `model`. Only the sizes of
  /// that workload's lets still mean anything then.
  std::vector<TaskCall> calls_for(const Selection::Choice& choice, Workload& model) const;

 private:
  /// A tensor that one call makes and another reads.
  struct Passage {
    TensorName tensor;
    size_t from;
    size_t to;
  };

  size_t add_task(const std::string& name, const Workload& workload);
  void add_variant(const Workload& model, size_t call, int64_t block);
  int64_t block_of(TensorName tensor, size_t call, size_t variant) const;
  double conversion_cost(TensorName tensor, int64_t from, int64_t to, const Cost& cost) const;
  void add_shared(Selection& problem, std::span<const Passage> passages, const Cost& cost) const;

  Partition parts_;
  Channels channels_;
  size_t first_conversion_ = 0;
  std::vector<std::vector<Variant>> variants_;
  std::vector<Passage> passages_;
  std::map<std::string, size_t> tasks_by_text_;
  std::map<std::tuple<TensorName, int64_t, int64_t>, size_t> conversions_;
};

}  // namespace tilesmith
