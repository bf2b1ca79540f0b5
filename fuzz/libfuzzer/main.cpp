// tilesmith-fuzzer: every fuzz target in one libFuzzer program. `tilesmith fuzz` runs it as its
// workers. It also runs alone: tilesmith-fuzzer --target=parse-tile CORPUS [libFuzzer's flags]

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "fuzz/campaign/worker_process.h"

// The linker names the ends of the section that holds the compiler's edge counters.
extern uint8_t edges_begin[] asm("__start___sancov_cntrs");
extern uint8_t edges_end[] asm("__stop___sancov_cntrs");

namespace {

// libFuzzer's callbacks take no closure.
tilesmith::fuzz::Worker* worker = nullptr;

/// What a case throws is a finding, and never gets here.
template <class Act>
auto or_give_up(const Act& act) try {
  return act();
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  _exit(tilesmith::fuzz::worker_gave_up);
}

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

int run(const uint8_t* data, size_t size) {
  constexpr int keep_out_of_corpus = -1;
  const bool passed =
      !worker->finished() && or_give_up([&] { return worker->run(as_text(data, size)); });
  return passed ? 0 : keep_out_of_corpus;
}

}  // namespace

extern "C" {

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  // libFuzzer takes an exit from within `run` for a failure, and one from here as it comes.
  if (worker->finished()) {
    or_give_up([] { worker->finish(); });
    std::exit(EXIT_SUCCESS);
  }
  or_give_up([] { worker->run_full_batches(); });
  const std::optional<std::string> text = worker->next_case(as_text(data, size), seed);
  if (!text) return LLVMFuzzerMutate(data, size, max_size);
  if (text->size() > max_size) return size;
  std::ranges::copy(*text, data);
  return text->size();
}

}  // extern "C"

int main(int argc, char** argv) {
  using namespace tilesmith::fuzz;
  std::vector<std::string> words(argv, argv + argc);
  const WorkerOptions options = or_give_up([&] { return parse_worker_options(words); });
  const auto only = or_give_up(
      [&] { return std::make_unique<Worker>(options, std::span(edges_begin, edges_end)); });
  worker = only.get();
  if (options.distills) {
    or_give_up([] { worker->distill(); });
    return EXIT_SUCCESS;
  }
  or_give_up([] { worker->take_over(); });

  // The caller's own flags come later, and so count instead.
  words.insert(words.begin() + 1,
               {"-max_len=32768", "-reduce_inputs=0", "-print_funcs=0", "-detect_leaks=0",
                "-report_slow_units=1000000",
                // Its bookkeeping of rare features would take longer than the cases do.
                "-entropic=0"});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  argc = static_cast<int>(words.size());
  argv = arguments.data();
  return LLVMFuzzerRunDriver(&argc, &argv, run);
}
