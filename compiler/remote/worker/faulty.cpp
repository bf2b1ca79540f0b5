// faulty-worker FAULT FOLDER: for tests, a worker that goes wrong.
//
// The first package that it ever loads is the default schedule's. That one runs rightly and slowly,
// so that every other is a would-be best. FOLDER keeps what must outlive the process.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "runtime/remote/server.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

int main(int argc, char** argv) try {
  using namespace tilesmith;
  if (argc != 3) return 2;
  const std::string fault = argv[1];
  const std::string first = std::string(argv[2]) + "/first";
  const std::string victim = std::string(argv[2]) + "/victim";
  bool is_default = false;
  bool is_victim = false;
  int loads = 0;

  const auto before_load = [&](const remote::Package& package) {
    if (!std::filesystem::exists(first)) write_file(first, package.library);
    is_default = package.library == read_file(first);
    if (!is_default && !std::filesystem::exists(victim)) write_file(victim, package.library);
    is_victim = !is_default && package.library == read_file(victim);
    ++loads;
    if (fault == "no-memory" && loads == 7) throw std::bad_alloc();
    if (fault == "never-memory-for-one" && is_victim) throw std::bad_alloc();
  };
  const auto after_run = [&](std::span<const Array> outputs) {
    if (is_default) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (fault == "drop" && loads == 7) _exit(0);
    if (fault == "crash" && is_victim) std::raise(SIGSEGV);
    if (fault == "crash-always") std::raise(SIGSEGV);
    while (fault == "hang" && is_victim) pause();
    if (fault == "wrong" && !is_default) {
      // One element, which is at no corner.
      const int64_t offset = (outputs[0].size() / 2) + 37;
      Array output = outputs[0];
      output.set_float(offset, output.float_at(offset) + 1);
    }
  };
  return remote::serve({before_load, after_run});
} catch (const std::exception&) {
  return 1;
}
