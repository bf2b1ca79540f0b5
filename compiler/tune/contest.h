// The kernels of one task that have run, and the duels between them.
#pragma once

#include "graph/partition.h"
#include "tune/session.h"

namespace tilesmith::tune {

/// A kernel that can be measured again.
struct Contender {
  remote::KernelPackage package;
  Arrays values;
  Workload workload;
  Record record = {};  ///< Its id is 0 unless it is in the database.
};

/// Looks at the outputs of the kernel that has just run.
using Inspection = std::function<std::optional<Failure>(remote::Worker&)>;

Inspection inspection_by(const std::shared_ptr<Judge>& judge, const Program& program);

struct Duel {
  Fallible<double> incumbent_ms = INFINITY;
  Fallible<double> challenger_ms = INFINITY;  ///< It means nothing if the incumbent failed.
};

/// About how long a duel of such kernels takes.
double duel_seconds(double ms);

/// Times the kernels of one task, and logs what goes wrong with them.
class Contest {
 public:
  Contest(Session& session, Task task) : session_(session), task_(std::move(task)) {}

  Fallible<double> time(const Contender& contender, Pace pace, const Inspection& inspect = {});

  /// Two that have run before, in turns. `inspect` sees the challenger's outputs beside the
  /// incumbent's. The challenger is of the task of `theirs`, which may be this.
  Duel duel(const Contender& incumbent, Contest& theirs, const Contender& challenger,
            double default_ms, const Inspection& inspect = {});

  void log(const Failure& failure, const Workload& workload, const std::string& trace);

 private:
  Session& session_;
  Task task_;
};

}  // namespace tilesmith::tune
