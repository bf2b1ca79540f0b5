// From loops and stages to statements. A GPU's lowering changes what loops and stages become.
#pragma once

#include <map>

#include "ir/kernel.h"
#include "ir/site.h"

namespace tilesmith {

class Expander {
 public:
  /// `program` has been realized, and outlives this.
  explicit Expander(const Program& program);
  virtual ~Expander() = default;

  Kernel kernel();

 protected:
  /// An outermost loop, or a stage that is in none.
  virtual Block nest(const Node& root) { return expand(root); }
  /// `body` once for each iteration.
  virtual Block repeat(const Loop& loop, Block body);
  /// `stores` are what the stage of `site` does in one iteration of the loops there.
  virtual Block place(const Site& /*site*/, Block stores) { return stores; }
  /// The stage's own stores, or its whole tile if a loop from `depth` inwards is tensorized.
  virtual Block work(const Site& site, size_t depth);
  /// `updates` are the loops from `depth` inwards, which hold all the terms of a reduction.
  virtual Block reduce(const Site& site, size_t depth, Block updates);

  Block expand(const Node& node);
  static Block allocating(std::span<const Buffer> buffers, Block body);

  const Program& program;
  const std::vector<Site> sites;
  const Users users;
  /// Under null, those that live in no loop.
  std::map<const Loop*, std::vector<Buffer>> living_in;

 private:
  Block tensorized(const Loop& loop);
  void apply_layouts(Kernel& kernel) const;

  const std::set<TensorName> precomputed_;
  std::set<const Loop*> reduced_across_;
  std::map<const Stage*, const Site*> site_of_;
  std::map<const Loop*, std::vector<const Site*>> reductions_from_;
  std::map<TensorName, const IndexMap*> layouts_;
};

const Stage& first_stage(const Node& node);

}  // namespace tilesmith
