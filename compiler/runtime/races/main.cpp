// The C interface, the plan runner and the thread pool under ThreadSanitizer. The kernels are
// written in C++, so that it sees their accesses too. `--race` shows that it would tell.

#include <array>
#include <cstdio>
#include <thread>

#include "ir/kernel_entry.h"
#include "runtime/api/dlpack.h"
#include "runtime/api/manifest.h"
#include "runtime/api/tilesmith.h"
#include "support/serialize.h"

namespace tilesmith {
namespace {

constexpr int64_t element_total = 512;
constexpr int64_t tensor_bytes = element_total * sizeof(int64_t);
bool workers_share_a_cell = false;

/// `to[i] = from[element_total - 1 - i] + 1`, through each worker's own workspace. Two in a row so
/// read what other workers wrote.
void reverse(void* const* arguments, std::byte* workspace, ParallelFor parallel_for, void* pool) {
  std::array tensors = {static_cast<int64_t*>(arguments[0]), static_cast<int64_t*>(arguments[1]),
                        reinterpret_cast<int64_t*>(workspace)};
  const LoopBody body = [](void* closure, int64_t begin, int64_t end, int64_t worker) {
    const auto [from, to, cells] = *static_cast<decltype(tensors)*>(closure);
    volatile int64_t& cell = cells[workers_share_a_cell ? 0 : worker];
    for (int64_t i = begin; i < end; ++i) {
      cell = from[element_total - 1 - i];
      to[i] = cell + 1;
    }
    // Or on few cores the caller would do all the work.
    std::this_thread::yield();
  };
  parallel_for(pool, body, &tensors, element_total);
}

std::string manifest_of_two_calls() {
  using enum Plan::Area;
  return serialize(Manifest{
      .cpu = {.architecture = host_architecture},
      .plan = {.inputs = {{"A", Type::I64, {element_total}}},
               .outputs = {{"B", Type::I64, {element_total}}},
               .scratch = {tensor_bytes},
               .calls = {{.arguments = {{Input}, {Scratch}}}, {.arguments = {{Scratch}, {Output}}}},
               .worker_workspace = sizeof(int64_t)},
      .samples = {{}},
      .kernels = 1});
}

// Before the runtime reads them, as it does on loading.
[[gnu::init_priority(101)]] const std::string manifest_bytes = manifest_of_two_calls();
constexpr KernelEntry only_body = reverse;

/// Returns whether a run that was let in gave the right values.
bool runs_rightly(TilesmithContext* context, int64_t seed) {
  Array a(Type::I64, {element_total});
  const Array b(Type::I64, {element_total});
  for (int64_t i = 0; i < element_total; ++i) a.set_int(i, seed + i);
  const std::array tensors = {to_dlpack(a), to_dlpack(b)};
  TilesmithError error;
  if (tilesmith_model()->run(context, tensors.data(), 1, &tensors[1], 1, &error) != TILESMITH_OK)
    return std::string_view(error.message).contains("in use");
  for (int64_t i = 0; i < element_total; ++i) {
    if (b.int_at(i) != seed + i + 2) return false;
  }
  return true;
}

/// Each caller has contexts of its own, and all compete for one more.
bool callers_get_on() {
  TilesmithContext* shared = nullptr;
  std::atomic<bool> is_right = tilesmith_model()->create(3, &shared, nullptr) == TILESMITH_OK;
  const auto call = [&](int threads) {
    for (int64_t round = 0; round < 20; ++round) {
      TilesmithContext* own = nullptr;
      tilesmith_model()->create(threads, &own, nullptr);
      for (int64_t run = 0; run < 10; ++run) {
        if (!runs_rightly(own, run) || !runs_rightly(shared, round)) is_right = false;
      }
      // Now and then the helpers fall asleep.
      std::this_thread::sleep_for(std::chrono::milliseconds(round % 2));
      if (!runs_rightly(own, round)) is_right = false;
      tilesmith_model()->destroy(own);
    }
  };
  {
    const std::array<std::jthread, 4> callers = {std::jthread(call, 1), std::jthread(call, 2),
                                                 std::jthread(call, 3), std::jthread(call, 4)};
  }
  tilesmith_model()->destroy(shared);
  return is_right;
}

}  // namespace
}  // namespace tilesmith

[[gnu::init_priority(102)]] const tilesmith::LibraryContents tilesmith_contents = {
    tilesmith::manifest_bytes.data(), tilesmith::manifest_bytes.size(), nullptr,
    &tilesmith::only_body};

int main(int argc, char** /*argv*/) {
  tilesmith::workers_share_a_cell = argc > 1;
  if (tilesmith::callers_get_on()) return 0;
  std::puts("a run failed, or gave wrong values");
  return 1;
}
