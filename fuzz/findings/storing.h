// Writing and removing findings. A finding is a known set of files, and no other file beside them
// or in its folder is ever touched.
#pragma once

#include "fuzz/findings/stored.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {

/// Those of the finding at `path`. None if it is no finding.
std::vector<std::filesystem::path> files_of_finding(const std::filesystem::path& path);

/// Throws InputError if a finding of `target` at `path` could replace one of `inputs`, or another's
/// file.
void require_storable(const FuzzTarget& target, const std::filesystem::path& path,
                      std::span<const std::string> inputs);

enum class Extras : uint8_t {
  None,
  All,
  Kept,  ///< Those that the folder has, or that the caller puts there.
};

/// A case without comments goes into the folder `path`, with the extras that its target adds. But
/// if `path` has the case's extension, it is written there bare. Failures are as for Writes.
void store_finding(const StoredCase& finding, const std::filesystem::path& path, Extras extras,
                   Writes& writes);
void store_finding(const StoredCase& finding, const std::filesystem::path& path,
                   Extras extras = Extras::All);
void remove_finding(const std::filesystem::path& path);
void remove_finding(const std::filesystem::path& path, Writes& writes);

/// In `folder`, under `name` or else after its signature and its text. The same finding so gets the
/// same place again, unless someone has edited what is there.
std::filesystem::path place_for(const StoredCase& finding, const std::filesystem::path& folder,
                                std::filesystem::path name = {});

}  // namespace tilesmith::fuzz
