// Cases as an adapter gets them.
#pragma once

#include "ir/workload.h"
#include "schedule/schedule.h"
#include "support/json.h"

namespace tilesmith::fuzz {

Json on_wire(Expr e);
Json on_wire(const Workload& workload);
Json on_wire(const Arrays& arrays);
/// Throws InputError.
Arrays arrays_from(const Json& json);

/// The steps that change a program, with samples resolved, and loops known by their places around
/// a stage. So an adapter keeps no names but those of stages.
class WireSteps {
 public:
  explicit WireSteps(const Workload& workload, const Schedule& start);

  /// A step whose names all stand for something in `before`. `after` is null if it was refused.
  /// Returns false if it changes nothing, and so is left out.
  bool add(const Schedule& before, const Step& step, const Schedule* after);
  const Json::array_t& steps() const { return steps_; }

 private:
  /// Null for a copy that `loop_partition` made.
  Json name_of(StageId id) const;
  Json loop(const Program& program, LoopId id) const;
  Json tensor(const Program& program, TensorName name) const;

  std::map<StageId, std::string> names_;
  Json::array_t steps_;
};

}  // namespace tilesmith::fuzz
