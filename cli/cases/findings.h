// What the commands that run stored or generated cases share.
#pragma once

#include <filesystem>

#include "cli/terminal/options.h"
#include "fuzz/findings/stored.h"

namespace tilesmith::cli {

Option plant_option(std::string& names);
Option against_option(std::string& name);

/// `--plant`, `--runner` and `--against`.
struct ContextArguments {
  std::string plant;
  std::string runner;
  std::string against;

  /// `others`, and then these.
  std::vector<Option> after(std::vector<Option> others);
  /// Throws InputError, and MissingDependency for a runner or an adapter that cannot be reached,
  /// which would otherwise be a finding in every case.
  fuzz::Context context() const;
};

/// Each path is a case, a campaign's folder, or any folder of cases. Throws InputError.
std::vector<std::filesystem::path> stored_cases_among(const std::vector<std::string>& paths);

/// `fuzz::load_case`, with the line and the column of what is wrong in a `.tile` file.
fuzz::StoredCase load_stored(const std::filesystem::path& path);

Json::object_t failure_json(const fuzz::Failure& failure, const std::string& file);

}  // namespace tilesmith::cli
