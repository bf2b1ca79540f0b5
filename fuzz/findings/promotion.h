// Making tests of cases that have been triaged.
#pragma once

#include "fuzz/findings/replay.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {

/// All of its cases are promoted, or none. A finding is moved. Any other case is someone's own
/// file, and is copied.
class Promotion {
 public:
  explicit Promotion(const Context& context) : context_(context) {}

  /// For a case that is fixed, or new and then an expected failure. Returns its place in `folder`.
  /// Failures are as for Writes.
  std::filesystem::path add(const Triaged& triaged, const std::filesystem::path& folder);
  void commit() { writes_.commit(); }

 private:
  void store(StoredCase stored, const Triaged& triaged, const std::filesystem::path& source,
             const std::filesystem::path& place);

  const Context& context_;
  Writes writes_;
  std::map<std::filesystem::path, std::string> cases_;  ///< By their new places.
};

}  // namespace tilesmith::fuzz
