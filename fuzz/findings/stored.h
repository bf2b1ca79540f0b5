// A finding on disk: a case under comments that record how it failed. If the case's format has no
// comments, it is a folder that holds the case and `finding.txt`. See docs/triage.md.
#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

struct Record {
  Failure failure;  ///< Its programs before and after are not stored, nor its script read.
  std::string commit = {};
  bool flaky = false;
  /// The signature with which the case is known to fail, and as a test must. Or empty.
  std::string expected = {};
  std::string replay = {};  ///< A command.
};

struct StoredCase {
  const FuzzTarget* target;
  std::string text;              ///< Without the record.
  std::optional<Record> record;  ///< Absent if it is just a case.
};

/// In a finding that is a folder, the names of the record and of the case. That of a model is an
/// ONNX test folder too.
inline constexpr std::string_view sidecar = "finding.txt";
std::string case_name(const FuzzTarget& target);

/// The record that opens `text`, if one does. Throws InputError.
std::optional<Record> record_in(std::string_view text);
/// That of a finding which is a folder.
std::optional<Record> record_beside(const std::filesystem::path& folder);
/// Likewise its target. Throws InputError.
const FuzzTarget& target_of_folder(const std::filesystem::path& folder);

/// Its target is `target` if that is given, else the one in its record, else the one that its
/// folder is named after, else the first with its extension. Throws InputError.
StoredCase load_case(const std::filesystem::path& path, const FuzzTarget* target = nullptr);

/// The comments alone, and for a format that has comments the case under them.
std::string finding_text(const StoredCase& finding);

/// Whether it opens with a record.
bool has_record(const std::filesystem::path& file);

/// The command that shows the failure of the case stored at `path`.
std::string replay_command(const FuzzTarget& target, const Context& context,
                           const std::string& path);

/// `path` if it is one case, or else the cases of all targets in and under that folder, sorted. A
/// campaign's corpus is left out.
/// Throws InputError.
std::vector<std::filesystem::path> stored_cases_in(const std::filesystem::path& path);

}  // namespace tilesmith::fuzz
