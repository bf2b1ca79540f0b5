// The forms of a task: workloads with its interface and its values, each with a space of its own.
#pragma once

#include "graph/forms.h"
#include "graph/passes.h"
#include "tune/failure.h"
#include "tune/space/space.h"
#include "tune/store/database.h"

namespace tilesmith::tune {

/// What tuning, or a database, may change in a program.
struct Freedom {
  Platform platform;
  std::vector<int64_t> blocks;  ///< Of channels, for the layout planner.
  bool winograd = true;
  /// A model's tasks may be in Winograd form even where nothing has been measured.
  bool is_model = false;
};

/// Blocks of one and of four vectors on a CPU. A GPU's kernels gather their tiles in shared memory,
/// and keep the plain layout.
Freedom freedom_for(const Platform& platform, const PassNames& skipped = {}, bool is_model = false);

/// What a task is without a winner.
ChosenForm default_form(const Workload& task, const Freedom& freedom);

/// `plain`, and for convolutions `winograd-2`, `winograd-4` and `winograd-6`. A file's own schedule
/// is one more; a template is the only one.
std::vector<Space> spaces_of(const Workload& task, const Freedom& freedom,
                             const std::optional<Trace>& own = std::nullopt);

std::string name_of_form(std::optional<int64_t> winograd_tile);
/// Nothing for a form that rounds as the task does.
std::optional<int64_t> winograd_tile_of(std::string_view form);
bool changes_rounding(std::string_view form);
/// Whether its steps are those of the user's file.
bool is_users(std::string_view form);

/// The task's winners that `freedom` allows, in their order.
std::vector<Record> allowed_winners(const Database& database, const TaskKey& key,
                                    const Freedom& freedom);

/// A record's workload, with the task's pinned values. It fails unless that is a form of the task.
Fallible<Workload> workload_of(const Record& record, const Workload& task);

struct Revived {
  Workload workload;
  Schedule schedule;
};

/// That workload under the record's trace. It fails unless every step is accepted, and a trace that
/// Tilesmith picked keeps long sums accurate.
Fallible<Revived> revive(const Record& record, const Workload& task, const Target& target);

/// The sentence that tells the user of such a failure.
std::string passed_over(const Record& record, const std::string& task, const Failure& failure);

}  // namespace tilesmith::tune
