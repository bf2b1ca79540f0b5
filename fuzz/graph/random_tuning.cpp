#include "fuzz/graph/random_tuning.h"

#include <algorithm>

#include "graph/layout_planner.h"
#include "ir/print.h"
#include "support/scratch_folder.h"
#include "tune/apply.h"

namespace tilesmith::fuzz {

void tune_at_random(uint64_t seed, Counters& counters, Workload& model, Partition& parts,
                    const PassNames& skipped) {
  tune::Freedom freedom = tune::freedom_for({}, skipped);
  if (!freedom.blocks.empty()) freedom.blocks = {2, 3, 4};
  // A model's reference would not round alike. The target `space` covers those forms.
  freedom.winograd = false;
  const ScratchFolder folder;
  tune::Database database(folder / "tuning.db", tune::Database::Open::OrCreate);

  const LayoutPlanner planner(model, parts, freedom.blocks);
  for (size_t place = 0; place < planner.tasks().size(); ++place) {
    const Workload& task = planner.tasks()[place].workload;
    const tune::TaskKey key = tune::key_of(task, freedom.platform);
    // A task keeps its record while the reducer takes the others away.
    Choices choices(mix_text(seed, key.structure));
    if (choices.chance(1, 8)) continue;
    const auto ms = static_cast<double>(choices.between(1, planner.is_conversion(place) ? 3 : 100));
    database.set_default_ms(key, ms);
    if (choices.chance(1, 2)) continue;
    const tune::Space space = {"plain", task};
    std::string trace = to_string(space.draw(freedom.platform, Decider({}, choices.bits())).trace);
    if (choices.chance(1, 10)) trace.resize(choices.below(trace.size() + 1));
    database.add(key,
                 {.form = space.name,
                  .workload = to_string(without_values(space.workload)),
                  .trace = trace,
                  .ms = ms / 2},
                 0, "", {});
  }

  counters.count("tuning/records passed over",
                 std::ssize(apply_records(database, freedom, model, parts)));
  for (const Task& task : parts.tasks) {
    counters.count(task.tuned ? "tuning/tuned tasks" : "tuning/default tasks");
    if (task.name.contains(':'))
      counters.count(task.name.contains("-to-") ? "tuning/conversions" : "tuning/blocked tasks");
  }
}

}  // namespace tilesmith::fuzz
