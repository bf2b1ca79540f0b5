#include "fuzz/generate/gpu_shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/generate/proposal.h"
#include "fuzz/generate/workload_builder.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

using Names = std::vector<std::string>;

/// The loops that a stage has to itself.
struct OwnLoops {
  Names spatial;
  Names reduction;
};

class Shaper {
 public:
  Shaper(Choices& choices, Walk& walk) : choices_(choices), walk_(walk) {}

  void shape(StageId id) {
    const auto site = find_site(program(), id);
    const std::string stage = name_of(walk_.schedule(), id);
    if (!site || stage.empty() || std::ranges::any_of(site->loops, is_launched, &Loop::kind))
      return;
    const bool reduces = !site->stage->reduction_bindings.empty();
    const bool has_readers = !readers_of(program(), site->stage->tensor).empty();

    const bool binds_late = has_readers && !reduces && choices_.chance(1, 6);
    if (!binds_late && has_readers && choices_.chance(2, 3)) {
      attach(stage);
    } else if (!binds_late && choices_.chance(1, 20)) {
      return choices_.chance(1, 4) ? exceed_the_grid(stage) : exceed_the_memory(stage);
    } else if (binds_late || choices_.chance(1, 6)) {
      bind_late(stage);
    } else if (reduces && choices_.chance(1, 2)) {
      across_threads(stage, true);
      if (choices_.chance(1, 3)) stage_operands(stage);
    } else {
      tile(stage);
      if (choices_.chance(2, 3)) stage_operands(stage);
    }
    if (reduces && choices_.chance(1, 4))
      step("decompose_reduction({}, {})", stage, any_loop(stage));
    walk_.settle();
  }

 private:
  const Program& program() const { return walk_.schedule().program(); }

  /// Its results. An argument that is missing because an earlier step was refused drops the step.
  template <class... Parts>
  Names step(fmt::format_string<Parts...> text, Parts&&... parts) {
    if (std::ranges::any_of(Names{fmt::format("{}", parts)...}, &std::string::empty)) return {};
    return walk_.attempt(fmt::format(text, std::forward<Parts>(parts)...)).value_or(Names());
  }

  static std::string at(const Names& names, size_t place) {
    return place < names.size() ? names[place] : "";
  }
  static std::string list(const Names& names) { return fmt::format("{}", fmt::join(names, ", ")); }

  std::optional<Site> site_of(const std::string& stage) const {
    const auto named = walk_.schedule().names().find(stage);
    if (named == walk_.schedule().names().end()) return std::nullopt;
    return find_site(program(), std::get<StageId>(named->second));
  }

  std::string name_of_tensor(TensorName tensor) const {
    const std::vector<Site> writers = writers_of(program(), tensor);
    return name_of(walk_.schedule(),
                   writers.empty() ? Handle(tensor) : Handle(writers[0].stage->id));
  }

  std::string any_operand(const std::string& stage) {
    const std::vector<Expr> loads = loads_in(site_of(stage)->stage->definition.value);
    return loads.empty() ? "" : name_of_tensor(choices_.pick(loads).tensor());
  }

  OwnLoops own_loops(const std::string& stage) {
    const Names names = step("loops({})", stage);
    const auto site = site_of(stage);
    OwnLoops own;
    for (size_t i = site ? site->attachment_depth() : 0; i < names.size(); ++i)
      (site->reduces_over(*site->loops[i]) ? own.reduction : own.spatial).push_back(names[i]);
    return own;
  }

  /// Around the stage, and mostly of one of these kinds or just inside one.
  std::string any_loop(const std::string& stage, bool (*wanted)(LoopKind) = is_launched) {
    const Names names = step("loops({})", stage);
    if (names.empty()) return {};
    const LoopPath loops = site_of(stage)->loops;
    std::vector<unsigned> weights(loops.size());
    for (size_t i = 0; i < loops.size(); ++i) {
      const bool goes_on = i + 1 < loops.size() && wanted(loops[i + 1]->kind);
      weights[i] = goes_on                                                           ? 1
                   : wanted(loops[i]->kind) || (i > 0 && wanted(loops[i - 1]->kind)) ? 8
                                                                                     : 1;
    }
    return names[choices_.weighted(weights)];
  }

  std::string fused(const Names& loops) {
    return loops.size() == 1 ? loops[0] : at(step("fuse({})", list(loops)), 0);
  }

  Names axes(std::string_view family) {
    Names all;
    for (const char letter : {'x', 'y', 'z'}) all.push_back(fmt::format("{}.{}", family, letter));
    if (choices_.chance(1, 3)) shuffle(choices_, all);
    return all;
  }

  /// All on one axis, or the last loops each on its own.
  void bind(Names loops, std::string_view family) {
    const Names targets = axes(family);
    for (size_t used = 0; !loops.empty(); ++used) {
      const bool takes_rest = used + 1 == targets.size() || choices_.chance(2, 3);
      step("bind({}, {})", takes_rest ? fused(loops) : loops.back(), targets[used]);
      loops.resize(takes_rest ? 0 : loops.size() - 1);
    }
  }

  int64_t thread_count() {
    return choices_.pick({2, 3, 4, 5, 8, 8, 12, 16, 16, 20, 24, 32, 32, 32, 33, 48, 64, 96});
  }

  void tile(const std::string& stage) {
    auto [spatial, reduction] = own_loops(stage);
    if (spatial.size() > 3 || choices_.chance(1, 4)) {
      const auto kept = std::min<size_t>(choices_.below(3), spatial.size());
      const std::string outer =
          fused({spatial.begin(), spatial.end() - static_cast<ptrdiff_t>(kept)});
      if (!outer.empty()) {
        spatial.erase(spatial.begin() + 1, spatial.end() - static_cast<ptrdiff_t>(kept));
        spatial[0] = outer;
      }
    }
    const bool has_virtual = choices_.chance(1, 3);
    std::array<Names, 4> levels;  // Blocks, virtual threads, threads, and each thread's own.
    for (const std::string& loop : spatial) {
      const int64_t threads =
          spatial.size() == 1 ? thread_count() : choices_.pick({1, 2, 2, 3, 4, 4, 8});
      const int64_t virtuals = has_virtual ? choices_.between(1, 2) : 1;
      const Names parts = step("split({}, [_, {}, {}, {}])", loop, virtuals, threads,
                               choices_.pick({1, 1, 1, 2, 2, 3, 4}));
      for (size_t level = 0; level < parts.size(); ++level) levels[level].push_back(parts[level]);
    }
    if (!reduction.empty()) {
      const Names parts = step("split({}, [_, {}])", reduction[0], choices_.between(1, 5));
      if (!parts.empty()) reduction[0] = parts[1];
      if (!parts.empty()) reduction.insert(reduction.begin(), parts[0]);
    }
    Names order;
    for (const Names& part : {levels[0], levels[1], levels[2], reduction, levels[3]})
      order.insert(order.end(), part.begin(), part.end());
    step("reorder({})", list(order));
    bind(levels[0], "blockIdx");
    if (has_virtual) bind(levels[1], "vthread");
    bind(levels[2], "threadIdx");
    if (!levels[3].empty() && choices_.chance(1, 2)) step("vectorize({})", levels[3].back());
    if (!choices_.chance(reduction.empty() ? 1 : 4, 6)) return;
    const std::string copy =
        at(step("cache_write({}, {})", stage, choices_.chance(1, 5) ? "shared" : "local"), 0);
    step("reverse_compute_at({}, {})", copy, any_loop(stage, is_thread));
  }

  void across_threads(const std::string& stage, bool binds_blocks) {
    const auto [spatial, reduction] = own_loops(stage);
    const Names threads = axes("threadIdx");
    if (reduction.size() > 1 && choices_.chance(1, 4)) {
      step("bind({}, {})", reduction.front(), threads[2]);
      step("bind({}, {})", reduction.back(), threads[0]);
    } else {
      const std::string terms =
          reduction.empty() || choices_.chance(1, 2) ? fused(reduction) : choices_.pick(reduction);
      const Names parts = step("split({}, [_, {}])", terms, thread_count());
      step("bind({}, {})", at(parts, choices_.chance(1, 6) ? 0 : 1), threads[0]);
    }
    if (!binds_blocks && choices_.chance(2, 3)) return;
    const Names rows = step("split({}, [_, {}])", fused(spatial), choices_.between(1, 4));
    if (binds_blocks) bind({at(rows, 0)}, "blockIdx");
    if (choices_.chance(3, 4))
      step("bind({}, {})", at(rows, 1), choices_.chance(1, 6) ? "vthread.x" : threads[1]);
  }

  /// Over the threads of its block, in one of the ways that there are, or not at all.
  void spread(const std::string& stage) {
    const auto site = site_of(stage);
    if (!site) return;
    if (!site->stage->reduction_bindings.empty() && choices_.chance(2, 3))
      return across_threads(stage, false);
    const size_t way = choices_.weighted(std::array{4U, 3U, 1U});
    if (way == 0) step("cooperative_fetch({}, {})", stage, choices_.pick({1, 2, 4, 4}));
    if (way != 1) return;
    const Names parts = step("split({}, [_, {}, {}])", fused(own_loops(stage).spatial),
                             thread_count(), choices_.pick({1, 1, 2, 4}));
    bind({at(parts, 1)}, "threadIdx");
    if (choices_.chance(1, 2)) step("vectorize({})", at(parts, 2));
  }

  void stage_operands(const std::string& stage) {
    const auto site = site_of(stage);
    if (!site) return;
    std::set<TensorName> operands;
    for (const Expr load : loads_in(site->stage->definition.value)) operands.insert(load.tensor());
    walk_.settle();
    std::string place = any_loop(stage);
    for (const TensorName tensor : operands) {
      const std::string cache =
          at(step("cache_read({}, {}, shared)", stage, name_of_tensor(tensor)), 0);
      if (choices_.chance(1, 4)) place = any_loop(stage);
      step("compute_at({}, {})", cache, place);
      spread(cache);
      if (choices_.chance(1, 5)) {
        step("storage_align({}, {}, {}, {})", cache, choices_.pick({0, -2}),
             choices_.pick({4, 8, 8, 32, 32, 8192}), choices_.below(3));
      }
      if (choices_.chance(1, 6))
        step("compute_at({}, {})", at(step("cache_read({}, {}, local)", stage, cache), 0),
             any_loop(stage, is_thread));
      walk_.settle();
    }
  }

  /// Into the kernel of a consumer.
  void attach(const std::string& stage) {
    const std::vector<Site> readers = readers_of(program(), site_of(stage)->stage->tensor);
    const std::string reader = name_of(walk_.schedule(), choices_.pick(readers).stage->id);
    const std::string_view scope = choices_.pick({"shared", "shared", "shared", "local", "global"});
    const bool scope_first = choices_.chance(3, 4);
    if (scope_first) step("set_scope({}, {})", stage, scope);
    step("compute_at({}, {})", stage,
         any_loop(reader, scope == "local" ? is_thread : choices_.pick({is_block, is_launched})));
    if (!scope_first) step("set_scope({}, {})", stage, scope);
    if (scope != "local" || choices_.chance(1, 3)) spread(stage);
  }

  /// Binds a loop only once a cache is computed in it, whose regions may then overlap. Inlining the
  /// stage leaves that cache to readers outside the loop.
  void bind_late(const std::string& stage) {
    const std::string source = any_operand(stage);
    const Names loops = own_loops(stage).spatial;
    if (loops.empty()) return;
    const std::string loop = choices_.pick(loops);
    const std::string cache = at(step("cache_read({}, {}, global)", stage, source), 0);
    step("compute_at({}, {})", cache, loop);
    if (choices_.chance(2, 3)) step("compute_inline({})", stage);
    if (site_of(stage)) step("set_scope({}, shared)", cache);
    step("bind({}, threadIdx.x)", loop);
  }

  /// Pads the rows of a cache until they fit neither shared memory nor registers.
  void exceed_the_memory(const std::string& stage) {
    const std::string source = any_operand(stage);
    walk_.whatever_it_costs([&] {
      const std::string cache =
          at(step("cache_read({}, {}, {})", stage, source, choices_.pick({"shared", "local"})), 0);
      step("compute_at({}, {})", cache, at(own_loops(stage).spatial, 0));
      step("storage_align({}, 0, {}, 0)", cache, program().target.limits.shared_bytes + 1);
    });
  }

  void exceed_the_grid(const std::string& stage) {
    const size_t axis = choices_.between(1, 5);
    walk_.whatever_it_costs([&] {
      const Names parts = step("split({}, [_, {}])", at(own_loops(stage).spatial, 0),
                               program().target.limits.extents[axis] + 1);
      step("bind({}, {})", at(parts, 1), to_string(Grid::kind_at(axis)));
    });
  }

  Choices& choices_;
  Walk& walk_;
};

}  // namespace

void shape_for_gpu(Choices& choices, Walk& walk) {
  std::vector<StageId> stages;
  for (const Site& site : sites_of(walk.schedule().program())) stages.push_back(site.stage->id);
  Shaper shaper(choices, walk);
  for (size_t i = stages.size(); i-- > 0;) {
    if (!choices.chance(1, 8)) shaper.shape(stages[i]);
  }
}

Target draw_gpu_target(Choices& choices) {
  constexpr std::array names = {"cuda", "opencl", "cuda:sm_87", "opencl:mali"};
  return parse_target(names[choices.weighted(std::array{7U, 7U, 1U, 1U})]);
}

}  // namespace tilesmith::fuzz
