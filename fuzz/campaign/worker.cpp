#include "fuzz/campaign/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fuzz/campaign/corpus.h"
#include "fuzz/native_queues.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {
void Outbox::start_from(std::span<const std::filesystem::path> cases) const try {
  for (const auto& part : {start(), kept(), temporary()}) create_directories(part);
  for (size_t i = 0; i < cases.size(); ++i)
    create_symlink(absolute(cases[i]), start() / fmt::format("{:09}", i));
} catch (const std::filesystem::filesystem_error& error) {
  fail_to_write(folder, error.code().value());
}

std::vector<std::string> to_arguments(const WorkerOptions& options) {
  return {"--target=" + options.target,
          "--plant=" + options.plant,
          "--focus=" + options.focus,
          "--runner=" + options.runner,
          "--against=" + options.against,
          "--outbox=" + options.outbox,
          "--coverage=" + options.coverage,
          "--corpus=" + options.corpus,
          fmt::format("--distills={}", options.distills),
          fmt::format("--board={}", options.board),
          fmt::format("--cases={}", options.cases)};
}

WorkerOptions parse_worker_options(std::span<const std::string> arguments) {
  WorkerOptions options{.target = std::string(fuzz_targets().front()->name)};
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--target=")) options.target = value;
    if (argument.starts_with("--plant=")) options.plant = value;
    if (argument.starts_with("--focus=")) options.focus = value;
    if (argument.starts_with("--runner=")) options.runner = value;
    if (argument.starts_with("--against=")) options.against = value;
    if (argument.starts_with("--outbox=")) options.outbox = value;
    if (argument.starts_with("--coverage=")) options.coverage = value;
    if (argument.starts_with("--corpus=")) options.corpus = value;
    if (argument.starts_with("--distills=")) options.distills = value == "true";
    if (argument.starts_with("--board=")) options.board = std::stoi(value);
    if (argument.starts_with("--cases=")) options.cases = std::stoll(value);
  }
  return options;
}

Worker::Worker(const WorkerOptions& options, std::span<uint8_t> edges)
    : target_(find_fuzz_target(options.target)),
      options_(options),
      outbox_{options.outbox},
      edges_(edges),
      board_(options.board < 0 ? std::make_unique<Board>()
                               : std::make_unique<Board>(options.board)),
      context_{.plant = find_plant(options.plant),
               .focus = options.focus,
               .runner = options.runner,
               .against = options.against,
               .on_attempt = [this](std::string_view text) { (*board_)->text.post(text); },
               .on_phase = [this](std::string_view phase) { (*board_)->phase.post(phase); },
               .on_device = [this](std::string_view device) { (*board_)->device.post(device); },
               .on_variant =
                   [this](const Variant& variant) {
                     (*board_)->variant.post(print_json(to_json(variant)));
                   },
               .on_late_failure = [this](const Failure& failure,
                                         std::string_view text) { report(failure, text); }} {
  if (!options.coverage.empty()) coverage_.emplace(options.coverage, edges.size());
  prepare(target_, context_);
}

void Worker::take_over() {
  const std::string backlog = (*board_)->backlog.read();
  for (std::string_view rest = backlog; rest.contains('\0');) {
    const std::string_view text = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(text.size() + 1);
    // Should this case kill the worker, the next one gets only those after it.
    (*board_)->backlog.post(rest);
    context_.counters.count("taken over");
    std::ranges::fill(edges_, 0);
    run(text);
  }
}

bool Worker::finished() const {
  return (*board_)->asked_to_stop || context_.counters["cases"] >= options_.cases;
}

std::optional<std::string> Worker::next_case(std::string_view text, uint64_t seed) {
  // Outside a campaign, libFuzzer would blame a late failure on the case that it ran last.
  if (std::exchange(replaying_, false) && !options_.outbox.empty()) {
    context_.native_queues = std::make_shared<NativeQueues>(
        target_, [this](std::string_view backlog) { (*board_)->backlog.post(backlog); });
  }
  const Clock::time_point start = Clock::now();
  (*board_)->text.post(text);
  (*board_)->phase.post("generator");
  Choices choices(seed);
  std::optional<std::string> next;
  // Fresh cases keep a structured corpus from inbreeding. Bytes are cheap, and need few.
  if (choices.chance(1, target_.mutate != nullptr ? 3 : 200)) {
    next = target_.generate(choices, context_);
  } else if (target_.mutate != nullptr) {
    next = target_.mutate(text, choices, context_);
  }
  context_.counters.count("microseconds/generating", microseconds_since(start));
  return next;
}

bool Worker::run(std::string_view text) {
  // libFuzzer opens with a blank case of its own.
  if (replaying_ && text.size() <= 1) return true;
  const Clock::time_point start = Clock::now();
  (*board_)->text.post(text);
  (*board_)->phase.post(target_.name);
  const std::optional<Failure> failure = run_case(target_, text, context_);
  context_.counters.count(replaying_ ? "replayed" : "cases");
  context_.counters.count(replaying_ ? "microseconds/replaying" : "microseconds/running",
                          microseconds_since(start));
  if (failure) report(*failure, text);
  // Cases for another compiler are all drawn afresh, and so have no corpus.
  if (!failure && coverage_ && coverage_->add(edges_) && !replaying_ && target_.request.empty())
    add_to_corpus(options_.corpus, target_, text);
  if (context_.is_damaged) {
    // The campaign replaces a worker that dies.
    save_counters();
    fmt::print(stderr, "a kernel faulted on a device\n");
    std::abort();
  }
  if (Clock::now() - last_save_ > std::chrono::seconds(1)) save_counters();
  return !failure;
}

void Worker::run_full_batches() {
  run_batches(NativeQueues::batch_size);
}

void Worker::finish() {
  // After an interrupt, the campaign may not wait for the batches.
  save_counters();
  run_batches(1);
  save_counters();
}

void Worker::run_batches(size_t at_least) {
  if (!context_.native_queues) return;
  const Clock::time_point start = Clock::now();
  context_.native_queues->run(at_least, context_);
  context_.counters.count("microseconds/running", microseconds_since(start));
}

void Worker::save_counters() {
  last_save_ = Clock::now();
  if (options_.outbox.empty()) return;
  write_file(outbox_.counters(), print_json(to_json(context_.counters)), vouched_for);
}

void Worker::distill() {
  context_.on_late_failure = [](const Failure&, std::string_view) {};
  bool is_warm = false;
  for (const std::filesystem::path& link : files_in(outbox_.start())) {
    const std::filesystem::path kept = outbox_.kept() / link.filename();
    if (std::rename(link.c_str(), kept.c_str()) != 0) fail_to_write(kept, errno);
    (*board_)->phase.post(target_.name);
    const std::string text = read_file(kept);
    // What runs once in a process would make the first case look unlike its twin.
    if (!std::exchange(is_warm, true)) run_case(target_, text, context_);
    std::ranges::fill(edges_, 0);
    if (!run_case(target_, text, context_) && !coverage_->add(edges_)) remove(kept);
  }
}

void Worker::report(const Failure& failure, std::string_view text) {
  if (options_.outbox.empty()) {
    fmt::print(stderr, "{}\n{}\n", failure.signature(), failure.detail);
    std::abort();
  }
  // One fault can fail thousands of cases, among which another may hide. So the samples never end.
  constexpr std::chrono::milliseconds pause(50);
  context_.counters.count("failed/" + failure.signature());
  Clock::time_point& next = next_report_[failure.signature()];
  if (Clock::now() < next) return;
  next = Clock::now() + pause;
  write_file(outbox_.failure(failures_reported_++),
             print_json(to_json(failure)) + '\0' + std::string(text));
}

}  // namespace tilesmith::fuzz
