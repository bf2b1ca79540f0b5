#include "support/machine/control_groups.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <vector>

namespace tilesmith {
namespace {

/// Streams would bring their locales into every exported library.
std::vector<std::string> lines_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::vector<std::string> lines;
  std::array<char, 4096> buffer{};
  while (file && std::fgets(buffer.data(), buffer.size(), file.get()) != nullptr) {
    const std::string_view line = buffer.data();
    lines.emplace_back(line.substr(0, line.find('\n')));
  }
  return lines;
}

/// Nothing unless it is positive: no limit is written as `max` or -1.
std::optional<int64_t> number_in(const std::string& file, bool is_second = false) {
  for (std::string_view line : lines_of(file)) {
    if (is_second) line.remove_prefix(std::min(line.find(' '), line.size() - 1) + 1);
    int64_t number = 0;
    std::from_chars(line.begin(), line.end(), number);
    if (number > 0) return number;
  }
  return std::nullopt;
}

/// Over the folders of the process's group and those above it. A line of the list is
/// `4:cpu,cpuacct:/a/b` in version 1, and `0::/a/b` in version 2.
template <class Read>
std::optional<int64_t> least_limit(const ControlGroups& groups, const std::string& controller,
                                   Read limit_in) {
  std::optional<int64_t> least;
  for (const std::string& line : lines_of(groups.membership)) {
    const size_t start = line.find(':') + 1;
    const size_t end = line.find(':', start);
    const std::string controllers = line.substr(start, end - start);
    const bool is_version_1 = ("," + controllers + ",").contains("," + controller + ",");
    if (!is_version_1 && !controllers.empty()) continue;
    const std::string mount = is_version_1 ? groups.root + "/" + controller : groups.root;
    // In a container the mount itself is the group, whatever the list calls that.
    for (std::string path = line.substr(end + 1) + "/"; path.contains('/');) {
      path.resize(path.rfind('/'));
      if (const auto limit = limit_in(mount + path + "/", is_version_1))
        least = std::min(*limit, least.value_or(*limit));
    }
  }
  return least;
}

}  // namespace

std::optional<int64_t> ControlGroups::cpu_quota() const {
  return least_limit(*this, "cpu", [](const std::string& folder, bool is_version_1) {
    const auto time = number_in(folder + (is_version_1 ? "cpu.cfs_quota_us" : "cpu.max"));
    const auto period =
        number_in(folder + (is_version_1 ? "cpu.cfs_period_us" : "cpu.max"), !is_version_1);
    return time && period ? std::optional(((*time - 1) / *period) + 1) : std::nullopt;
  });
}

std::optional<int64_t> ControlGroups::memory_limit() const {
  return least_limit(*this, "memory", [](const std::string& folder, bool is_version_1) {
    return number_in(folder + (is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
  });
}

}  // namespace tilesmith
