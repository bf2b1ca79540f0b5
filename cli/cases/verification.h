// What `verify` decides, and the cases that it saves.
#pragma once

#include "cli/job/job_options.h"
#include "fuzz/plants.h"
#include "oracle/equivalence/equivalence.h"

namespace tilesmith::cli {

/// The verdict on a task, or on what lies between a model's.
struct VerifiedPart {
  std::string name;
  oracle::Equivalence equivalence;
  /// The file or the folder on which `check` fails, if it is `different`.
  std::optional<std::string> saved = {};
  bool is_task = true;
};

struct VerifyRequest {
  JobArguments job;
  fuzz::Plant plant;
  std::filesystem::path out;
};

struct Verification {
  std::vector<VerifiedPart> parts;
  /// The values of the open sizes that it covers, under the user's names. None if there are none.
  std::vector<SizeValues> sizes = {};
};

/// The kernels against their workload. Both throw InputError.
Verification verify_job(const VerifyRequest& request);
/// The job's workload against that of another file.
Verification verify_pair(const VerifyRequest& request, const std::string& other);

}  // namespace tilesmith::cli
