#include "fuzz/campaign/corpus.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/worker_process.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

std::string stem_for(std::string_view text) {
  return fmt::format("{:016x}", mix_text(0, text));
}

}  // namespace

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    // One that is being written, or was when its writer was killed, is only a part.
    if (entry.is_regular_file(absent) && entry.path().extension() != ".part")
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

void add_to_corpus(const fs::path& corpus, const FuzzTarget& target, std::string_view text) {
  const fs::path file = corpus / (stem_for(text) + std::string(target.extension));
  if (std::error_code absent; !fs::exists(file, absent)) write_file(file, text);
}

bool was_added_to_corpus(const fs::path& file) {
  return file.stem().native().size() == 16 && file.stem() == stem_for(read_file(file));
}

void trim_corpus(const fs::path& corpus, size_t most) {
  remove_abandoned_drafts(corpus);
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code ignored;
  for (const fs::path& file : files_in(corpus))
    dated.emplace_back(fs::last_write_time(file, ignored), file);
  std::ranges::sort(dated, std::greater());
  Writes writes;
  for (size_t i = most; i < dated.size(); ++i) writes.remove(dated[i].second, was_added_to_corpus);
  writes.commit();
}

Distilled distill(const fs::path& fuzzer, const FuzzTarget& target,
                  std::span<const fs::path> cases) {
  require_fuzzer(fuzzer);
  const ScratchFolder scratch;
  const WorkerOptions options = {.target = std::string(target.name),
                                 .outbox = scratch / "worker",
                                 .coverage = scratch / "coverage",
                                 .distills = true};
  const Outbox outbox{options.outbox};
  outbox.start_from(cases);
  // A case that kills a worker has been moved among those to keep.
  while (!files_in(outbox.start()).empty()) {
    const std::unique_ptr<Child> worker = start_worker(fuzzer, options, 0);
    while (!worker->ended(std::chrono::milliseconds(20))) continue;
    require_sound(*worker);
  }
  Distilled distilled = {.kept = {}, .edges = Covered(options.coverage).edges()};
  for (const fs::path& link : files_in(outbox.kept()))
    distilled.kept.push_back(cases[std::stoul(link.filename())]);
  return distilled;
}

}  // namespace tilesmith::fuzz
