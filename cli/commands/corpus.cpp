// tilesmith corpus: merges corpora, and keeps the cases that add coverage.
#include "fuzz/campaign/corpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "cli/command.h"
#include "fuzz/campaign/folder.h"
#include "support/error.h"
#include "support/files/installation.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

struct CorpusArguments {
  std::vector<std::string> sources;
  std::string output;
};

/// The folder with a folder for each target.
fs::path corpus_in(const fs::path& folder) {
  return fs::weakly_canonical(fuzz::is_campaign_folder(folder) ? folder / "corpus" : folder);
}

std::set<fs::path> corpora_in(const std::vector<std::string>& sources) {
  std::set<fs::path> corpora;
  for (const std::string& source : sources) {
    const fs::path corpus = corpus_in(source);
    const auto has_cases = [&](const fuzz::FuzzTarget* target) {
      return !fuzz::files_in(corpus / target->name).empty();
    };
    if (std::ranges::none_of(fuzz::fuzz_targets(), has_cases))
      throw InputError(source +
                       " is no corpus: it has no folder of cases with a fuzz target's name");
    corpora.insert(corpus);
  }
  return corpora;
}

/// The shortest first, so that they are the ones to stay.
std::vector<fs::path> cases_of(const fuzz::FuzzTarget& target, const std::set<fs::path>& corpora) {
  std::vector<std::pair<uintmax_t, fs::path>> sized;
  std::error_code unreadable;
  for (const fs::path& corpus : corpora) {
    for (const fs::path& file : fuzz::files_in(corpus / target.name))
      sized.emplace_back(fs::file_size(file, unreadable), file);
  }
  std::ranges::sort(sized);
  std::vector<fs::path> cases(sized.size());
  std::ranges::transform(sized, cases.begin(), [](const auto& entry) { return entry.second; });
  return cases;
}

Outcome run_corpus(const CorpusArguments& arguments, const Console& console) {
  const std::set<fs::path> corpora = corpora_in(arguments.sources);
  const fs::path output = corpus_in(arguments.output);
  require_writable_folder(output);
  Json::array_t targets;
  for (const fuzz::FuzzTarget* target : fuzz::fuzz_targets()) {
    const std::vector<fs::path> cases = cases_of(*target, corpora);
    if (cases.empty()) continue;
    const auto [kept, edges] = distill(companion_program("tilesmith-fuzzer"), *target, cases);
    const fs::path folder = output / target->name;
    std::set<std::string> needed;
    for (const fs::path& file : kept) {
      const std::string& text = *needed.insert(read_file(file)).first;
      if (file.parent_path() != folder) add_to_corpus(folder, *target, text);
    }
    Writes spare;
    for (const fs::path& file : cases) {
      if (file.parent_path() != folder || needed.contains(read_file(file))) continue;
      if (!spare.remove(file, fuzz::was_added_to_corpus))
        Console::note(file.string() + " adds no coverage, but stays: Tilesmith did not write it");
    }
    spare.commit();
    console.print(fmt::format("{:18} kept {} of {} cases, which cover {} edges", target->name,
                              kept.size(), cases.size(), edges));
    targets.emplace_back(Json::object_t{
        {"name", target->name}, {"cases", cases.size()}, {"kept", kept.size()}, {"edges", edges}});
  }
  return {.json = {{"targets", targets}}};
}

}  // namespace

Command corpus_command() {
  const auto arguments = std::make_shared<CorpusArguments>();
  return {
      .usage =
          {.name = "corpus",
           .summary = "Merge corpora, and keep only the cases that add coverage",
           .example = "tilesmith corpus monday tuesday -o next/corpus",
           .options =
               {{.names = "SOURCE",
                 .to = &arguments->sources,
                 .help = "A campaign's folder, or a folder with one for each target",
                 .required = true},
                {.names = "-o,--output",
                 .to = &arguments->output,
                 .help = "Likewise. If it is a source too, the spare cases that Tilesmith added go",
                 .value_name = "DIR",
                 .required = true}}},
      .run = [arguments](const Console& console) { return run_corpus(*arguments, console); }};
}

}  // namespace tilesmith::cli
