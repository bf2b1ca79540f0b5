#include "cli/cases/findings.h"

#include <algorithm>

#include "cli/job/job_options.h"
#include "cli/job/tile_file.h"
#include "fuzz/against/adapter.h"
#include "fuzz/campaign/folder.h"
#include "fuzz/plants/catalog.h"
#include "oracle/native/runner.h"

namespace tilesmith::cli {

namespace fs = std::filesystem;

Option plant_option(std::string& names) {
  Option option = {"--plant", &names, "Plant a fault in the compiler, or several: `a,b`", "NAME"};
  for (const fuzz::PlantedFault& fault : fuzz::planted_faults())
    option.offers.emplace_back(fault.name);
  return option;
}

Option against_option(std::string& name) {
  return {.names = "--against",
          .to = &name,
          .help = "Test another compiler: tvm, onnxruntime, or the path of an adapter",
          .value_name = "NAME",
          .offers = {"tvm", "onnxruntime"}};
}

std::vector<Option> ContextArguments::after(std::vector<Option> others) {
  others.push_back(plant_option(plant));
  others.push_back(runner_option(runner));
  others.push_back(against_option(against));
  return others;
}

fuzz::Context ContextArguments::context() const {
  if (!runner.empty()) oracle::Runner(runner).machine({});
  return {.plant = fuzz::find_plant(plant),
          .runner = runner,
          .against = against,
          .adapter = against.empty() ? nullptr : std::make_shared<fuzz::Adapter>(against)};
}

std::vector<fs::path> stored_cases_among(const std::vector<std::string>& paths) {
  std::vector<fs::path> cases;
  for (const std::string& path : paths) {
    if (std::error_code error; !fs::exists(path, error))
      throw InputError("cannot read " + path + ": " +
                       (error ? error.message() : "there is no such file or folder"));
    if (fuzz::is_campaign_folder(path)) fuzz::check_format(path);
    std::ranges::move(fuzz::stored_cases_in(path), std::back_inserter(cases));
  }
  return cases;
}

fuzz::StoredCase load_stored(const fs::path& path) {
  fuzz::StoredCase stored = fuzz::load_case(path);
  // A finding may be one that the reader itself crashes on.
  if (!stored.record && stored.target->command == "check") load_tile(path);
  return stored;
}

Json::object_t failure_json(const fuzz::Failure& failure, const std::string& file) {
  Json::object_t json = to_json(failure);
  json.emplace_back("file", file);
  return json;
}

}  // namespace tilesmith::cli
