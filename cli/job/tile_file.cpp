#include "cli/job/tile_file.h"

#include "arith/validate.h"
#include "ir/text/parse.h"
#include "schedule/schedule.h"
#include "support/error.h"
#include "support/files/reading.h"

namespace tilesmith::cli {

TileFile load_tile(const std::string& path, const std::string& target) {
  Source source = read_source(path);
  Case tile = reading(source, [&] {
    Case parsed = parse_case(source.text);
    validate(parsed.workload);
    if (parsed.trace) check_trace(parsed.workload, *parsed.trace);
    return parsed;
  });
  if (!target.empty()) tile.target = parse_target(target);
  return {.source = std::move(source), .tile = std::move(tile)};
}

}  // namespace tilesmith::cli
