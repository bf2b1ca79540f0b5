#include "autoschedule/steps.h"

#include "ir/text/parse.h"

namespace tilesmith {

Site Steps::site(std::string_view stage) const {
  return *find_site(schedule_.program(), std::get<StageId>(schedule_.names().find(stage)->second));
}

LoopPath Steps::path(std::string_view loop) const {
  return path_to(schedule_.program(), std::get<LoopId>(schedule_.names().find(loop)->second));
}

void Steps::define(const std::string& step) {
  const auto done = schedule_.apply_in_place(parse_trace(*schedule_.program().arena, step).front());
  if (!done) internal_error(step + " was refused: " + done.error().reason);
}

std::string Steps::name_of(TensorName tensor) const {
  const std::vector<Site> writers = writers_of(schedule_.program(), tensor);
  const Handle wanted = writers.empty() ? Handle(tensor) : Handle(writers[0].stage->id);
  for (const auto& [name, handle] : schedule_.names()) {
    if (handle == wanted) return name;
  }
  internal_error("no name stands for " + tensor.str());
}

Refusable<Steps::Results> Steps::apply(const std::string& step) {
  const auto done =
      schedule_.extend_in_place(parse_trace(*schedule_.program().arena, step).front());
  if (!done) return std::unexpected(done.error());
  return schedule_.trace().back().results;
}

}  // namespace tilesmith
