// `check --db` and `check --forms`: what the tuner makes of a file.
#pragma once

#include <memory>

#include "graph/passes.h"
#include "oracle/check.h"

namespace tilesmith::cli {

/// Gives tasks what the database holds for them. Its copies share their warnings.
struct Tuning {
  const std::string& database;
  const CheckOptions& options;
  Target target;
  std::shared_ptr<std::vector<std::string>> warnings = std::make_shared<std::vector<std::string>>();

  void operator()(Workload& model, Partition& parts, const PassNames& skipped) const;
  Verdict noted_in(Verdict verdict) const;
};

/// The file as it is, and then under its tuned schedule.
Verdict check_tuned(const Case& tile, const Tuning& tuning, const PassNames& skipped);
/// The file as it is, and then each form that the tuner could give it, under its default schedule.
Verdict check_forms(const Case& tile, const CheckOptions& options);

}  // namespace tilesmith::cli
