#include "support/control_groups.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>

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

/// The line is `150000 100000` for one and a half CPUs, or `max 100000`.
std::optional<int64_t> cpus_in(std::string_view line) {
  int64_t time = 0;
  int64_t period = 0;
  if (const char* blank = std::from_chars(line.begin(), line.end(), time).ptr; blank != line.end())
    std::from_chars(blank + 1, line.end(), period);
  if (time <= 0 || period <= 0) return std::nullopt;
  return ((time - 1) / period) + 1;
}

/// The line is a number, or `max`.
std::optional<int64_t> bytes_in(std::string_view line) {
  int64_t bytes = 0;
  if (std::from_chars(line.begin(), line.end(), bytes).ec != std::errc()) return std::nullopt;
  return bytes;
}

std::optional<int64_t> least_limit(const ControlGroup& group, const char* file,
                                   std::optional<int64_t> (*read)(std::string_view)) {
  std::optional<int64_t> least;
  for (std::string path = group.path;; path.resize(path.rfind('/'))) {
    if (const auto limit = read(line_after(group.root + path + "/" + file, "").value_or("")))
      least = std::min(*limit, least.value_or(*limit));
    if (!path.contains('/')) return least;
  }
}

}  // namespace

ControlGroup ControlGroup::of_this_process() {
  return {.root = "/sys/fs/cgroup", .path = line_after("/proc/self/cgroup", "0::").value_or("")};
}

std::optional<int64_t> ControlGroup::cpu_quota() const {
  return least_limit(*this, "cpu.max", cpus_in);
}

std::optional<int64_t> ControlGroup::memory_limit() const {
  return least_limit(*this, "memory.max", bytes_in);
}

}  // namespace tilesmith
