// A CPU's rule for a chain of stages with large tensors between them. See band_model.h.
//
//   what is computed whole
//   parallel bands of the output
//     each producer, as far as the band needs it
//     the band

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// The tuner tries this many of the ways that the model likes best.
constexpr int64_t most_ways = 12;
constexpr size_t longest_chain = 24;

/// Whether a reduction reads each element of its operand several times, as a product or a window
/// does. Other stages can go row by row.
bool reuses(const IndexedProgram& program, const Stage& reader, const Stage& producer) {
  return reader.definition.reducer && reads(reader, producer.tensor) &&
         work_of(reader.definition) >
             static_cast<double>(element_count(program.buffer(producer.tensor).shape));
}

/// A softmax or a norm finishes a short row sooner than its statistics arrive. So it takes several
/// rows through each stage, and their statistics share a vector.
std::optional<Bands> bands_of_short_rows(std::span<const Stage> stages, const CpuModel& cpu) {
  const Definition& result = stages.back().definition;
  const int64_t lanes = cpu.lanes(result.value.type());
  const size_t rank = result.axes.size();
  if (rank < 2 || result.axes.back().open || result.axes.back().extent > 16 * lanes ||
      result.axes[rank - 2].extent < lanes / 2 || work_of(result) < work_worth_threads)
    return std::nullopt;
  Bands bands = {.sizes = Shape(rank, 1)};
  bands.sizes[rank - 2] = std::min(lanes, result.axes[rank - 2].extent);
  bands.sizes[rank - 1] = result.axes.back().extent;
  bool has_statistic = false;
  for (const Stage& stage : stages) {
    const Definition& own = stage.definition;
    if (own.axes.size() + 1 < rank ||
        !std::ranges::equal(std::span(own.axes).first(rank - 1),
                            std::span(result.axes).first(rank - 1), {}, &Axis::extent,
                            &Axis::extent) ||
        work_of(own) > work_of(result))
      return std::nullopt;
    const auto keeps_rows = [&](Expr load) {
      return std::ranges::count(stages, load.tensor(), &Stage::tensor) == 0 ||
             std::ranges::equal(load.operands().first(rank - 1),
                                std::span(own.axes).first(rank - 1),
                                [](Expr index, const Axis& axis) {
                                  return index == axis.var || axis.extent == 1;
                                });
    };
    if (!std::ranges::all_of(loads_in(own.value), keeps_rows)) return std::nullopt;
    has_statistic = has_statistic || own.reducer;
    bands.inside.insert(stage.tensor);
  }
  return has_statistic ? std::optional(bands) : std::nullopt;
}

}  // namespace

/// The unscheduled stages that serve only this one, in their order, and then itself.
std::vector<Stage> CpuScheduler::chain_before(const std::string& stage) const {
  std::vector<Stage> chain = {*steps.site(stage).stage};
  const auto is_in_chain = [&](const Site& site) {
    return std::ranges::count(chain, site.stage->tensor, &Stage::tensor) > 0;
  };
  // A producer joins when the last of its readers has.
  for (size_t next = 0; next < chain.size() && chain.size() < longest_chain; ++next) {
    for (const TensorName tensor : inputs_of(chain[next])) {
      const std::vector<Site> writers = program().writers_of(tensor);
      if (writers.size() == 1 && program().buffer(tensor).role == Role::Let &&
          is_unscheduled(writers[0]) && !is_in_chain(writers[0]) &&
          program().reading(tensor).size() <= longest_chain &&
          std::ranges::all_of(program().readers_of(tensor), is_in_chain))
        chain.push_back(*writers[0].stage);
    }
  }
  std::ranges::reverse(chain);
  return chain;
}

void CpuScheduler::cut_into_bands(const std::string& last, const std::string& key) {
  if (steps.site(last).attachment_depth() > 0) return;
  const std::vector<Stage> stages = chain_before(last);
  if (const std::optional<Bands> rows = bands_of_short_rows(stages, cpu_)) {
    if (!sampler_.toss(key + "_short_rows", true)) return;
    enter_bands(last, *rows);
    for (const TensorName tensor : rows->inside) in_short_rows_.insert(steps.name_of(tensor));
    return;
  }
  const auto is_worth_keeping = [&](const Stage& producer) {
    const Buffer& buffer = program().buffer(producer.tensor);
    return byte_count(buffer.type, buffer.shape) > cpu_.cache_bytes / 64 &&
           std::ranges::any_of(
               stages, [&](const Stage& reader) { return reuses(program(), reader, producer); });
  };
  if (std::ranges::none_of(stages, is_worth_keeping)) return;

  const std::vector<Bands> ways = ways_to_band(program(), stages, precomputed, cpu_);
  std::vector<Option> ranks;
  for (int64_t rank = 0; rank < std::ssize(ways); ++rank) {
    if (rank < most_ways || ways[rank].sizes.empty()) ranks.push_back({rank, rank == 0 ? 6U : 1U});
  }
  const Bands& bands = ways[sampler_.pick(key + "_bands", ranks, 0).value];
  if (!bands.sizes.empty()) enter_bands(last, bands);
}

void CpuScheduler::enter_bands(const std::string& last, const Bands& bands) {
  const Definition definition = steps.site(last).stage->definition;
  LoopNames outer;
  LoopNames inner = own_loops(last);
  for (size_t axis = 0; axis < inner.size(); ++axis) {
    if (bands.sizes[axis] == definition.axes[axis].extent) continue;
    const LoopNames parts = steps.take(step::split(inner[axis], {rest, bands.sizes[axis]}));
    outer.push_back(parts[0]);
    inner[axis] = parts[1];
  }
  if (outer.empty()) return;
  steps.take(step::reorder(joined({outer, inner})));
  spread_over_threads(outer, work_worth_threads);
  for (const TensorName tensor : bands.inside) banded_.insert(steps.name_of(tensor));
}

}  // namespace tilesmith
