#include "fuzz/campaign/shift.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "fuzz/isolate.h"
#include "fuzz/native_queues.h"
#include "support/files/reading.h"
#include "support/seconds.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

/// A worker's last words, less libFuzzer's account of the cases before.
Failure without_status_lines(Failure death) {
  std::istringstream lines(std::exchange(death.detail, {}));
  for (std::string line; getline(lines, line);) {
    if (!line.starts_with('#') && !line.starts_with("INFO:")) death.detail += line + '\n';
  }
  return death;
}

}  // namespace

Shift::Shift(const CampaignOptions& options, CampaignFolder& folder, const Slice& slice,
             uint64_t seed, std::span<const fs::path> corpus, Leftovers leftovers)
    : target_(*options.targets[slice.target]),
      slice_(slice),
      outbox_{folder.new_scratch()},
      unpinned_(std::move(leftovers.unpinned)) {
  outbox_.start_from(corpus);
  worker_ = start_worker(options.fuzzer,
                         {.target = std::string(target_.name),
                          .plant = options.context.plant.name,
                          .focus = options.focus,
                          .runner = options.context.runner,
                          .against = options.context.against,
                          .outbox = outbox_.folder,
                          .coverage = folder.coverage(target_),
                          .corpus = folder.corpus(target_),
                          .cases = slice.cases},
                         seed, leftovers.backlog);
}

Shift::~Shift() {
  worker_.reset();
  std::error_code ignored;
  fs::remove_all(outbox_.folder, ignored);
}

bool Shift::poll(bool stop) {
  if (stop || Clock::now() - start_ >= slice_.time) worker_->board()->asked_to_stop = true;
  has_ended_ = worker_->ended();
  require_sound(*worker_);
  return has_ended_;
}

std::vector<Sighting> Shift::take_sightings() {
  std::vector<Sighting> sightings;
  for (; fs::exists(outbox_.failure(failures_read_)); ++failures_read_) {
    const std::string record = read_file(outbox_.failure(failures_read_));
    fs::remove(outbox_.failure(failures_read_));
    const size_t end = record.find('\0');
    sightings.push_back(
        {&target_, failure_from(parse_json(record.substr(0, end))), record.substr(end + 1)});
  }
  const std::optional<Failure> death = failure_of(*worker_);
  if (death) sightings.push_back({&target_, without_status_lines(*death), last_case()});

  const auto is_of_codegen = [](const Sighting& one) { return one.failure.blame == "codegen"; };
  if (std::ranges::any_of(sightings, is_of_codegen)) unpinned_.reset();
  if (death && death->blame == batch_phase) {
    unpinned_ = std::move(sightings.back());
    sightings.pop_back();
  } else if (unpinned_ && has_ended_ && !death) {
    sightings.push_back(*std::exchange(unpinned_, std::nullopt));
  }
  return sightings;
}

Counters Shift::counters() const {
  return fs::exists(outbox_.counters()) ? counters_from(parse_json(read_file(outbox_.counters())))
                                        : Counters();
}

void Shift::add_to(TargetResult& result) const {
  result.seconds += in_seconds(Clock::now() - start_);
  result.cpu_seconds += worker_->cpu_seconds();
  result.counters.add(counters());
  if (const auto death = failure_of(*worker_))
    result.counters.count("failed/" + death->signature());
}

std::optional<Slice> Shift::rest() const {
  if (!worker_->death()) return std::nullopt;
  return Slice{slice_.target,
               std::max(slice_.time - (Clock::now() - start_), Clock::duration::zero()),
               slice_.cases - counters()["cases"] - 1};
}

}  // namespace tilesmith::fuzz
