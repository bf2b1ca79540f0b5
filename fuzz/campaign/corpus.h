// A corpus: a folder of cases of one target, each of which once added coverage.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

inline constexpr size_t most_corpus_cases = 20'000;

/// The files directly in `folder`, sorted. None if there is no such folder.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

/// Under the name of its hash. Throws InputError.
void add_to_corpus(const std::filesystem::path& corpus, const FuzzTarget& target,
                   std::string_view text);

/// Whether its name is still the hash of its contents.
bool was_added_to_corpus(const std::filesystem::path& file);

/// Keeps the newest `most` cases, and all that people have added. No worker may be running.
void trim_corpus(const std::filesystem::path& corpus, size_t most = most_corpus_cases);

struct Distilled {
  std::vector<std::filesystem::path> kept;
  int64_t edges = 0;
};

/// Runs the cases in order, and keeps each that adds coverage or fails. Throws MissingDependency.
Distilled distill(const std::filesystem::path& fuzzer, const FuzzTarget& target,
                  std::span<const std::filesystem::path> cases);

}  // namespace tilesmith::fuzz
