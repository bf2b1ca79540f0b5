#include "schedule/legality/pins.h"

#include <algorithm>

#include "schedule/legality/intrinsic_match.h"
#include "schedule/primitive.h"

namespace tilesmith {
namespace {

bool still_rolls(std::span<const Site> sites, Buffer buffer) {
  const LoopId id = buffer.rolling->loop;
  buffer.rolling.reset();
  const LoopPath home = home_of(sites, buffer);
  const auto loop = std::ranges::find(home, id, &Loop::id);
  const auto completes = [](const Site& site) { return site.stage->part != Stage::Part::Start; };
  return loop != home.end() && !is_concurrent((*loop)->kind) &&
         std::ranges::count_if(writers_of(sites, buffer.name), completes) == 1;
}

}  // namespace

Refusable<void> check_pins(const Program& program, const ArithOptions& options) {
  const std::vector<Site> sites = sites_of(program);
  for (const Buffer& buffer : program.buffers) {
    if (buffer.rolling && !still_rolls(sites, buffer)) {
      return refuse(checks::pinned,
                    fmt::format("{} is a rolling buffer: its loop must stay, in order, around one "
                                "stage that writes it and all that read it",
                                buffer.name.str()),
                    "make rolling_buffer a later step");
    }
  }
  for (const Site& site : sites) {
    for (size_t depth = 0; depth < site.loops.size(); ++depth) {
      const Loop& loop = *site.loops[depth];
      if (loop.intrinsic.empty()) continue;
      if (program.buffer(site.stage->tensor).rolling) {
        return refuse(
            checks::pinned,
            fmt::format(
                "{} is a rolling buffer, which skips single elements, but {} computes whole tiles",
                site.stage->tensor.str(), loop.intrinsic));
      }
      if (const auto why = mismatch(site, depth, intrinsic_named(loop.intrinsic), options)) {
        return refuse(
            checks::pinned,
            fmt::format("{} is tensorized as {}, but {}", name_of(loop), loop.intrinsic, *why),
            "make tensorize a later step");
      }
    }
  }
  return {};
}

}  // namespace tilesmith
