// tilesmith-fuzzer: every fuzz target in one libFuzzer program. `tilesmith fuzz` runs it as its
// workers. It also runs alone: tilesmith-fuzzer --target=parse-tile CORPUS [libFuzzer's flags]

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "fuzz/campaign/worker.h"

namespace {

// libFuzzer's callbacks take no closure.
tilesmith::fuzz::Worker* worker = nullptr;

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

int run(const uint8_t* data, size_t size) {
  constexpr int keep_out_of_corpus = -1;
  return !worker->finished() && worker->run(as_text(data, size)) ? 0 : keep_out_of_corpus;
}

}  // namespace

extern "C" {

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  // libFuzzer takes an exit from within `run` for a failure, and one from here as it comes.
  if (worker->finished()) {
    worker->save_counters();
    std::exit(EXIT_SUCCESS);
  }
  const std::optional<std::string> text = worker->next_case(as_text(data, size), seed);
  if (!text) return LLVMFuzzerMutate(data, size, max_size);
  if (text->size() > max_size) return size;
  std::ranges::copy(*text, data);
  return text->size();
}

}  // extern "C"

int main(int argc, char** argv) {
  using namespace tilesmith::fuzz;
  try {
    Worker only(parse_worker_options(std::vector<std::string>(argv + 1, argv + argc)));
    worker = &only;
    return LLVMFuzzerRunDriver(&argc, &argv, run);
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return EXIT_FAILURE;
  }
}
