// What all the workers of a target have covered. It is a file that they share, with a byte for each
// edge of the compiler. A bit of it, a feature, stands for a range of how often a case took the
// edge.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace tilesmith::fuzz {

/// A worker's hold on the file.
class CoverageMap {
 public:
  /// Makes the file if there is none. Throws MissingDependency.
  CoverageMap(const std::filesystem::path& file, size_t edges);
  ~CoverageMap();
  CoverageMap(const CoverageMap&) = delete;
  CoverageMap& operator=(const CoverageMap&) = delete;

  /// Adds how often one case took each edge. Returns whether that has a new feature.
  bool add(std::span<const uint8_t> times);

 private:
  std::span<uint8_t> features_;
};

/// The file's contents at one time.
class Covered {
 public:
  Covered() = default;
  /// Nothing, if there is no such file yet.
  explicit Covered(const std::filesystem::path& file);

  void add(const Covered& other);
  int64_t edges() const;
  int64_t features() const;

 private:
  std::string features_;
};

}  // namespace tilesmith::fuzz
