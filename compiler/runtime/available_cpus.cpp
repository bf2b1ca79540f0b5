#include "runtime/available_cpus.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <thread>

namespace tilesmith {
namespace {

/// The rest of the first line that starts with `prefix`. Streams would bring their locales into
/// every exported library.
std::optional<std::string> line_after(const std::string& path, std::string_view prefix) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::array<char, 4096> buffer{};
  while (file && std::fgets(buffer.data(), buffer.size(), file.get()) != nullptr) {
    const std::string_view line = buffer.data();
    if (line.starts_with(prefix))
      return std::string(line.substr(prefix.size(), line.find('\n') - prefix.size()));
  }
  return std::nullopt;
}

/// The file holds `150000 100000` for one and a half CPUs, or `max 100000`.
std::optional<int> own_quota(const std::string& folder) {
  const std::string line = line_after(folder + "/cpu.max", "").value_or("");
  const char* const end = line.data() + line.size();
  int64_t time = 0;
  int64_t period = 0;
  if (const char* blank = std::from_chars(line.data(), end, time).ptr; blank != end)
    std::from_chars(blank + 1, end, period);
  if (time <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>(((time - 1) / period) + 1, CPU_SETSIZE));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root, std::string group) {
  std::optional<int> least;
  for (;;) {
    if (const auto quota = own_quota(root + group))
      least = std::min(*quota, least.value_or(*quota));
    if (!group.contains('/')) return least;
    group.resize(group.rfind('/'));
  }
}

int available_cpus() {
  static const std::optional<int> quota =
      cpu_quota("/sys/fs/cgroup", line_after("/proc/self/cgroup", "0::").value_or(""));
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  return std::min(count, quota.value_or(count));
}

}  // namespace tilesmith
