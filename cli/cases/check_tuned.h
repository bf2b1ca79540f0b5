// `check --db`: what the tuner makes of a file.
#pragma once

#include <memory>

#include "graph/passes.h"
#include "oracle/check/check.h"

namespace tilesmith::cli {

/// Gives tasks what the database holds for them. Its copies share their warnings.
struct Tuning {
  const std::string& database;
  const CheckOptions& options;
  Target target;
  bool is_model = true;
  std::shared_ptr<std::vector<std::string>> warnings = std::make_shared<std::vector<std::string>>();

  void operator()(Workload& model, Partition& parts, const PassNames& skipped) const;
  Verdict noted_in(Verdict verdict) const;
};

/// Checks the file, and then its task under what the database holds.
Verdict check_tuned(const Case& tile, const Tuning& tuning, const PassNames& skipped);

}  // namespace tilesmith::cli
