#include "tune/search/features.h"

#include <algorithm>
#include <cmath>

#include "analysis/constant_nests.h"
#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "arith/evaluate.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::tune {
namespace {

constexpr size_t stages_shown = 3;
constexpr size_t accesses_shown = 3;
constexpr size_t features_an_access = 5;
constexpr size_t features_a_stage = 22 + (accesses_shown * features_an_access);
/// Near the sizes of first-level caches and shared memory, and of second-level caches.
constexpr std::array<double, 2> cache_bytes = {32 << 10, 768 << 10};

float logarithm(double count) {
  return static_cast<float>(std::log2(count + 1e-4));
}

/// How one access moves with the loops around its stage. It is found by trying a few points.
class Movement {
 public:
  Movement(const Buffer& buffer, std::vector<Expr> indices, std::span<const Axis> loops)
      : bytes(size_of(buffer.type)), strides(loops.size()), elements(loops.size() + 1, 1) {
    for (Expr& index : indices) {
      if (!is_index_arithmetic(index) || index.has_sizes()) index = index.arena().index(0);
    }
    if (buffer.layout) indices = apply_map(*buffer.layout, indices);
    const Shape& shape = buffer.stored_shape();
    arith::Evaluator evaluator(loops, {}, indices);
    const auto place_at = [&](size_t loop, int64_t value) {
      std::vector<int64_t> point(loops.size());
      if (loop < point.size()) point[loop] = value;
      evaluator.move_to(point);
      std::vector<double> place(shape.size());
      for (size_t d = 0; d < place.size(); ++d)
        place[d] = static_cast<double>(evaluator.value(d).value_or(0));
      return place;
    };

    const std::vector<double> origin = place_at(loops.size(), 0);
    std::vector<double> spans(shape.size(), 1);
    double points = 1;
    for (size_t loop = loops.size(); loop-- > 0;) {
      const int64_t extent = loops[loop].extent;
      const std::vector<double> next = place_at(loop, std::min<int64_t>(1, extent - 1));
      const std::vector<double> last = place_at(loop, extent - 1);
      double box = 1;
      for (size_t d = 0; d < shape.size(); ++d) {
        strides[loop] = (strides[loop] * static_cast<double>(shape[d])) + next[d] - origin[d];
        spans[d] += std::abs(last[d] - origin[d]);
        box *= std::min(spans[d], static_cast<double>(shape[d]));
      }
      if (last != origin || next != origin) points *= static_cast<double>(extent);
      elements[loop] = std::min(box, points);
    }
  }

  double bytes;
  std::vector<double> strides;   ///< Along each loop.
  std::vector<double> elements;  ///< Those that the loops from each depth inwards touch.
};

struct StageCost {
  double cycles = 0;  ///< Very roughly.
  double loads = 0;
  std::array<double, cache_bytes.size()> traffic = {};
  Features features;
};

class StageMeter {
 public:
  StageMeter(const Program& program, const Site& site) : site_(site), loops_(axes_of(site.loops)) {
    const Stage& stage = *site.stage;
    accesses_.emplace_back(program.buffer(stage.tensor), stage.bindings, loops_);
    for (const Expr load : loads_in(in_loop_terms(stage, stage.definition.value))) {
      accesses_.emplace_back(program.buffer(load.tensor()),
                             std::vector(load.operands().begin(), load.operands().end()), loops_);
    }
    for (size_t depth = 0; depth < loops_.size(); ++depth) {
      const Loop& loop = *site.loops[depth];
      if (loops_[depth].extent == 1) continue;
      if (loop.kind == LoopKind::Vector || loop.kind == LoopKind::ThreadX) lanes_ = depth;
      if (loop.kind == LoopKind::Serial || loop.kind == LoopKind::Parallel) serial_ = depth;
      if (site.reduces_over(loop)) term_ = depth;
    }
  }

  StageCost cost(double flop) const {
    const Stage& stage = *site_.stage;
    const size_t depth = loops_.size();
    const size_t body = serial_ ? *serial_ + 1 : 0;
    const double all = iterations(0, depth);
    const double vector = extent_of([](LoopKind kind) { return kind == LoopKind::Vector; });
    const double parallel = extent_of([](LoopKind kind) { return kind == LoopKind::Parallel; });
    double nodes = 0;
    for_each_node(stage.definition.value, [&](Expr e) { nodes += e.reads_memory() ? 1 : 0; });

    StageCost cost = {.cycles = all * nodes / std::min(vector, 16.0) / std::min(parallel, 2.0)};
    for (const Movement& access : std::span(accesses_).subspan(1)) {
      const bool is_vector = lanes_ && access.strides[*lanes_] == 1;
      cost.loads += iterations(0, body) * access.elements[body] / (is_vector ? vector : 1);
    }
    for (size_t cache = 0; cache < cache_bytes.size(); ++cache) {
      const size_t fits = depth_that_fits(cache_bytes[cache]);
      cost.traffic[cache] = iterations(0, fits) * bytes_from(fits);
    }
    size_t first_term = term_.value_or(depth);
    while (first_term > 0 && term_ &&
           (loops_[first_term - 1].extent == 1 || site_.reduces_over(*site_.loops[first_term - 1])))
      --first_term;
    const size_t results = term_ ? *term_ + 1 : depth;

    for (const double count :
         {cost.cycles / flop,
          all / flop,
          all / work_of(stage.definition),
          nodes,
          vector,
          parallel,
          extent_of([](LoopKind kind) { return kind == LoopKind::Unrolled; }),
          extent_of(is_block),
          extent_of(is_thread),
          extent_of(is_virtual),
          automatic_unrolling(),
          static_cast<double>(stage.fetch_width),
          stage.predicate.is(1) ? 0.0 : static_cast<double>(conjuncts(stage.predicate).size()),
          iterations(results, depth) / vector,
          iterations(first_term, results),
          iterations(body, depth) / vector,
          serial_ ? iterations(*serial_, body) : 0,
          iterations(0, site_.attachment_depth()),
          cost.loads * vector / all,
          cost.traffic[0] / all,
          cost.traffic[1] / all,
          bytes_from(first_term)}) {
      cost.features.push_back(logarithm(count));
    }
    for (const Movement& access :
         std::span(accesses_).first(std::min(accesses_shown, accesses_.size()))) {
      const auto stride = [&](std::optional<size_t> loop) {
        return loop ? std::abs(access.strides[*loop]) : 0;
      };
      const auto misses = [&](double bytes) {
        const size_t fits = depth_that_fits(bytes);
        return iterations(0, fits) * access.elements[fits] / all;
      };
      for (const double count : {stride(lanes_), stride(serial_), access.elements[body],
                                 misses(cache_bytes[0]), misses(cache_bytes[1])})
        cost.features.push_back(logarithm(count));
    }
    cost.features.resize(features_a_stage, NAN);
    return cost;
  }

 private:
  double iterations(size_t from, size_t to) const {
    double product = 1;
    for (size_t depth = from; depth < to; ++depth)
      product *= static_cast<double>(loops_[depth].extent);
    return product;
  }

  double extent_of(bool (*is_wanted)(LoopKind)) const {
    double product = 1;
    for (size_t depth = 0; depth < loops_.size(); ++depth)
      product *= is_wanted(site_.loops[depth]->kind) ? iterations(depth, depth + 1) : 1;
    return product;
  }

  double automatic_unrolling() const {
    for (const Loop* loop : site_.loops) {
      if (const auto steps = integer_hint(loop->annotations, auto_unroll_key))
        return std::abs(static_cast<double>(*steps));
    }
    return 0;
  }

  double bytes_from(size_t depth) const {
    double bytes = 0;
    for (const Movement& access : accesses_) bytes += access.bytes * access.elements[depth];
    return bytes;
  }

  /// The outermost loops, in each iteration of which everything has to come into such a cache anew.
  size_t depth_that_fits(double bytes) const {
    size_t depth = 0;
    while (depth < loops_.size() && bytes_from(depth + 1) > bytes) ++depth;
    return depth;
  }

  const Site& site_;
  std::vector<Axis> loops_;
  std::vector<Movement> accesses_;  ///< The store first.
  // The innermost loops of each sort.
  std::optional<size_t> lanes_;
  std::optional<size_t> serial_;
  std::optional<size_t> term_;
};

}  // namespace

Features features_of(const Program& program, double flop) {
  flop = std::max(flop, 1.0);
  const std::vector<Site> sites = sites_of(program);
  const std::set<TensorName> precomputed = precomputed_tensors(program);
  std::vector<StageCost> stages;
  StageCost total;
  for (const Site& site : sites) {
    const auto is_empty = [](const Loop* loop) { return loop->extent.is(0); };
    if (precomputed.contains(site.stage->tensor) || work_of(site.stage->definition) == 0 ||
        std::ranges::any_of(site.loops, is_empty))
      continue;
    const StageCost& stage = stages.emplace_back(StageMeter(program, site).cost(flop));
    total.cycles += stage.cycles;
    total.loads += stage.loads;
    for (size_t i = 0; i < cache_bytes.size(); ++i) total.traffic[i] += stage.traffic[i];
  }
  double weights = 0;
  for (const TensorName tensor : precomputed)
    weights = std::max(weights,
                       static_cast<double>(element_count(program.buffer(tensor).stored_shape())));

  Features features;
  for (const double count :
       {flop, static_cast<double>(stages.size()), static_cast<double>(program.body.size()),
        weights / flop, total.cycles / flop, total.loads / flop, total.traffic[0] / flop,
        total.traffic[1] / flop}) {
    features.push_back(logarithm(count));
  }
  std::ranges::stable_sort(stages, std::greater(), &StageCost::cycles);
  stages.resize(stages_shown, {.features = Features(features_a_stage, NAN)});
  for (const StageCost& stage : stages)
    features.insert(features.end(), stage.features.begin(), stage.features.end());
  return features;
}

}  // namespace tilesmith::tune
