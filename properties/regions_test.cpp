// The regions that scheduling derives hold every access that really happens.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "properties/property.h"
#include "properties/scheduled.h"

namespace tilesmith::properties {
namespace {

/// Tries every point of `access`, which is seen from inside the first `depth` loops of `site`.
std::optional<Failure> escapes_region(const Site& site, size_t depth, const Access& access,
                                      const Shape& shape) {
  if (!is_index_arithmetic(access.condition)) return std::nullopt;
  const std::vector<Span> spans =
      region(access.condition.arena(), analyzer_at(site.loops, depth, {}), {&access, 1}, shape);
  std::vector<Axis> axes = axes_of(std::span(site.loops).first(depth));
  axes.insert(axes.end(), access.loops.begin(), access.loops.end());
  for (size_t d = 0; d < spans.size(); ++d) {
    if (!is_index_arithmetic(access.indices[d])) continue;
    const auto inside = [&](std::span<const int64_t> at) {
      return at[0] >= at[1] && at[0] < at[1] + spans[d].extent;
    };
    if (for_each_point(axes, access.condition, std::array{access.indices[d], spans[d].first},
                       inside))
      continue;
    return Failure{"out-of-bounds", "region",
                   fmt::format("{} leaves the {} elements from {}", to_string(access.indices[d]),
                               spans[d].extent, to_string(spans[d].first))};
  }
  return std::nullopt;
}

std::optional<Failure> regions_cover_accesses(std::string_view text, Context& /*context*/) {
  const Schedule schedule = schedule_of(parse_case(text));
  const Program& program = schedule.program();
  for (const Site& site : sites_of(program)) {
    for (size_t depth = 0; depth <= site.loops.size(); ++depth) {
      for (const Buffer& buffer : program.buffers) {
        std::vector<Access> accesses = loads_of(site, buffer.name, depth);
        if (buffer.name == site.stage->tensor) accesses.push_back(stores_of(site, depth));
        for (const Access& access : accesses) {
          if (auto failure = escapes_region(site, depth, access, buffer.shape)) return failure;
        }
      }
    }
  }
  return std::nullopt;
}

TEST(Regions, CoverEveryAccessAtEveryDepth) {
  expect_holds_on_tiles(regions_cover_accesses, 400);
}

}  // namespace
}  // namespace tilesmith::properties
