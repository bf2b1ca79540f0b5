// Running a stored case again, and what that says of it.
#pragma once

#include "fuzz/findings/stored.h"

namespace tilesmith::fuzz {

/// The record's variant, with this machine's CPU if it lacks that one and no native code was at
/// fault. Throws MissingDependency if some was.
Variant variant_to_replay(const Record& record);

/// `context`, with the variant and the device of the case's record. Throws MissingDependency.
Context as_recorded(const StoredCase& stored, Context context);

/// The targets that a case is put to, in order. A model that is no finding also gets the second
/// reading, where that is installed.
std::vector<const FuzzTarget*> judges_of(const StoredCase& stored, const Context& context);

/// Runs the case in a process of its own: as its record says, and then in its target's other ways.
/// Throws InputError or MissingDependency if it cannot be run.
std::optional<Failure> replay(const StoredCase& stored, const Context& context);

/// The gravest come first.
enum class Standing : uint8_t { New, Flaky, Known, Unreplayable, Fixed };

std::string_view to_string(Standing standing);

/// An expected failure.
struct Known {
  std::filesystem::path path;
  Failure failure;
  std::string listing;
};

/// Those in and under a folder. Throws InputError.
std::vector<Known> known_in(const std::filesystem::path& folder);

struct Triaged {
  std::filesystem::path path;
  Standing standing = Standing::Unreplayable;
  std::optional<Failure> failure = {};  ///< As it fails now, or else as it was recorded.
  std::string note = {};
};

/// Replays a case several times.
Triaged triage(const std::filesystem::path& path, std::span<const Known> known,
               const Context& context);

}  // namespace tilesmith::fuzz
