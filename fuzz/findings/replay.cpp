#include "fuzz/findings/replay.h"

#include <fmt/core.h>

#include <array>

#include "fuzz/against/adapter.h"
#include "fuzz/findings/commit.h"
#include "fuzz/findings/likeness.h"
#include "fuzz/isolate.h"
#include "fuzz/reading/second_reading.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr int usual_runs = 3;
/// For a case that was flaky when it was found.
constexpr int careful_runs = 20;

/// An internal error says more of its cause than its blame does.
bool has_same_cause(const Failure& a, const Failure& b) {
  const auto opening = [](const std::string& detail) {
    return structure_of(detail.substr(0, detail.find_first_of(":\n")));
  };
  return a.kind != "internal-error" || opening(a.detail) == opening(b.detail);
}

Triaged standing_of_failure(const fs::path& path, const StoredCase& stored, const Failure& failure,
                            std::span<const Known> known) {
  Triaged triaged = {path, Standing::New, failure};
  if (stored.record && stored.record->expected == failure.signature()) {
    return {path, Standing::Known, failure, "it is an expected failure"};
  }
  for (const Known& other : known) {
    if (other.failure.signature() != failure.signature()) continue;
    if (explains(other.listing, stored.text) && has_same_cause(other.failure, failure))
      return {path, Standing::Known, failure, "like " + other.path.string()};
    triaged.note =
        fmt::format("it has the signature of {}, but differs from it", other.path.string());
  }
  return triaged;
}

Triaged replay_often(const fs::path& path, const StoredCase& stored, std::span<const Known> known,
                     const Context& context) {
  const std::optional<Failure> first = replay(stored, context);
  const bool was_flaky = stored.record && stored.record->flaky;
  // Each run of a hang takes the whole limit.
  const int runs = first && first->kind == "hang" ? 2 : was_flaky ? careful_runs : usual_runs;
  const auto outcome = [](const std::optional<Failure>& failure) {
    return failure ? failure->signature() : "passed";
  };
  for (int run = 2; run <= runs; ++run) {
    const std::optional<Failure> again = replay(stored, context);
    if (outcome(again) == outcome(first)) continue;
    return {path, Standing::Flaky, first ? first : again,
            fmt::format("run 1: {}; run {}: {}", outcome(first), run, outcome(again))};
  }
  if (first) return standing_of_failure(path, stored, *first, known);
  if (!stored.record) return {path, Standing::Fixed};
  if (was_flaky && stored.record->commit == built_commit())
    return {path, Standing::Flaky, stored.record->failure,
            "it passes now, and failed at this same commit"};
  const bool needs_plant =
      context.plant.name.empty() && stored.record->replay.contains(" --plant ");
  return {path, Standing::Fixed, stored.record->failure,
          needs_plant ? "it was found with --plant" : ""};
}

/// Or it would pass there, and be taken for fixed. Such a campaign can meet a fault of Tilesmith's
/// too, which has no device.
void require_found_against(const Peer& peer, const StoredCase& stored) {
  if (stored.target->request.empty())
    throw MissingDependency("it was found in Tilesmith itself. Leave out --against");
  const std::string& device = stored.record.value().failure.device;
  if (!device.empty() && !device.starts_with(peer.name + ' '))
    throw MissingDependency("it was found against " + device);
}

}  // namespace

Variant variant_to_replay(const Record& record) {
  Variant variant = record.failure.variant;
  try {
    require_cpu(variant.cpu);
  } catch (const MissingDependency&) {
    // What a device got wrong does not depend on the host.
    const std::string& blame = record.failure.blame;
    if (record.failure.device.empty() && (blame == "codegen" || blame == "compiler")) {
      throw MissingDependency("it was found in code for a CPU that this machine is not: " +
                              features_of(variant.cpu));
    }
    variant.cpu = native_cpu();
  }
  return variant;
}

Context as_recorded(const StoredCase& stored, Context context) {
  if (!stored.record) return context;
  // Another version of a compiler may show its fault too.
  if (stored.target->request.empty()) context.device = stored.record->failure.device;
  context.pinned = variant_to_replay(*stored.record);
  return context;
}

std::vector<const FuzzTarget*> judges_of(const StoredCase& stored, const Context& context) {
  std::vector targets = {&counterpart(*stored.target, context)};
  if (!stored.record && targets[0]->name == "graph" && has_second_reading())
    targets.push_back(&find_fuzz_target("import"));
  return targets;
}

std::optional<Failure> replay(const StoredCase& stored, const Context& context) {
  if (stored.record && context.adapter) require_found_against(context.adapter->peer(), stored);
  Context own = as_recorded(stored, context);
  own.exhaustive = true;
  std::optional<Failure> failure;
  for (const FuzzTarget* target : judges_of(stored, context)) {
    prepare(*target, own);
    failure = run_isolated(*target, stored.text, own);
    if (failure) break;
  }
  if (failure && failure->kind == invalid_case) {
    // A worker may have died on a case that it was about to reject.
    if (stored.record && stored.record->flaky) return std::nullopt;
    throw InputError(failure->detail);
  }
  if (failure && failure->blame == the_disk) throw DiskFault(failure->detail);
  if (failure && failure->kind == missing_resource) throw MissingDependency(failure->detail);
  return failure;
}

std::string_view to_string(Standing standing) {
  return std::array{"new", "flaky", "known", "cannot be replayed here",
                    "fixed"}[static_cast<size_t>(standing)];
}

std::vector<Known> known_in(const fs::path& folder) {
  std::vector<Known> known;
  for (const fs::path& path : stored_cases_in(folder)) {
    const StoredCase stored = load_case(path);
    if (stored.record && !stored.record->expected.empty())
      known.push_back({path, stored.record->failure, listing_of(*stored.target, stored.text)});
  }
  return known;
}

Triaged triage(const fs::path& path, std::span<const Known> known, const Context& context) {
  Triaged unreplayable = {path};
  try {
    const StoredCase stored = load_case(path);
    if (stored.record) unreplayable.failure = stored.record->failure;
    return replay_often(path, stored, known, context);
  } catch (const InputError& error) {
    unreplayable.note = error.what();
  } catch (const DiskFault&) {
    throw;
  } catch (const MissingDependency& error) {
    unreplayable.note = error.what();
  }
  return unreplayable;
}

}  // namespace tilesmith::fuzz
