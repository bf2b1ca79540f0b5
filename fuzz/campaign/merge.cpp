#include "fuzz/campaign/merge.h"

#include <algorithm>
#include <utility>

#include "fuzz/campaign/corpus.h"
#include "fuzz/campaign/grouping.h"
#include "fuzz/findings/storing.h"
#include "support/files/reading.h"
#include "support/process/shell.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

void add(TargetResult& whole, const TargetResult& part) {
  whole.seconds += part.seconds;
  whole.cpu_seconds += part.cpu_seconds;
  // Which edges each covered is not kept.
  whole.edges = std::max(whole.edges, part.edges);
  whole.counters.add(part.counters);
}

/// One that was promoted or deleted is dealt with.
bool is_in(const fs::path& findings, const CampaignFinding& finding) {
  std::error_code absent;
  return fs::exists(findings / fs::path(finding.file).filename(), absent);
}

CampaignFinding moved(CampaignFinding finding, const fs::path& from, const fs::path& to) {
  // Its campaign may have had another path, or another machine.
  const fs::path name = fs::path(finding.file).filename();
  StoredCase stored = load_case(from / name);
  const std::string old = shell_word(std::exchange(finding.file, place_for(stored, to, name)));
  if (const size_t at = finding.replay.find(old); at != std::string::npos)
    finding.replay.replace(at, old.size(), shell_word(finding.file));
  stored.record = Record{.failure = finding.failure,
                         .commit = stored.record ? stored.record->commit : "",
                         .flaky = finding.flaky,
                         .replay = finding.replay};
  store_finding(stored, finding.file);
  return finding;
}

}  // namespace

void merge_campaign(const fs::path& source, const CampaignFolder& folder, CampaignResult& whole) {
  const CampaignResult part = read_report(source);
  if (whole.targets.empty()) {
    whole.commit = part.commit;
    whole.seed = part.seed;
    whole.plant = part.plant;
    whole.focus = part.focus;
  }
  if (whole.commit != part.commit) whole.commit = "several";
  whole.seconds = std::max(whole.seconds, part.seconds);

  for (const TargetResult& target : part.targets) {
    auto same = std::ranges::find(whole.targets, target.name, &TargetResult::name);
    if (same == whole.targets.end())
      same = whole.targets.insert(same, {target.name, target.summary});
    add(*same, target);
    const FuzzTarget& kind = find_fuzz_target(target.name);
    for (const fs::path& file : files_in(source / "corpus" / target.name))
      add_to_corpus(folder.corpus(kind), kind, read_file(file));
  }
  std::erase_if(whole.findings,
                [&](const CampaignFinding& finding) { return !is_in(folder.findings(), finding); });
  for (const CampaignFinding& finding : part.findings) {
    if (is_in(source / "findings", finding) &&
        is_news(whole.findings, finding.failure, finding.listing))
      whole.findings.push_back(moved(finding, source / "findings", folder.findings()));
  }
}

}  // namespace tilesmith::fuzz
