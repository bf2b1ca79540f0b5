#include "fuzz/generate/proposal.h"

#include <algorithm>
#include <limits>

#include "fuzz/generate/index_maps.h"
#include "fuzz/generate/workload_builder.h"
#include "fuzz/step_words.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

using Kind = Parameter::Kind;

/// Draws arguments left to right. Each may lean on those before it: factors on the extent of the
/// loop, an index map on the shape of the tensor, a list on the length of the last.
class Proposer {
 public:
  Proposer(Choices& choices, const Scene& scene) : choices_(choices), scene_(scene) {}

  std::vector<Argument> draw(const Parameter& parameter) {
    switch (parameter.kind) {
      case Kind::Loop: return {loop_or(parameter.alternative)};
      case Kind::Loops: return loops();
      case Kind::Stage: return {stage()};
      case Kind::Tensor: return {tensor()};
      case Kind::Integer: return {integer()};
      case Kind::Integers: return {integers()};
      case Kind::Factors: return {factors()};
      case Kind::Numbers: return {numbers()};
      case Kind::Word:
        return {word(std::string(choices_.pick(parameter.words)) + (wild() ? "s" : ""))};
      case Kind::Text: return {text(parameter.words)};
      case Kind::Number: return {number()};
      case Kind::IndexMap: return {index_map()};
    }
    internal_error("unknown kind of parameter");
  }

 private:
  const Program& program() const { return scene_.schedule.program(); }
  bool wild() { return choices_.chance(1, 40); }

  /// Any name of this kind that the trace ever defined, live or not.
  template <class Id>
  std::optional<Argument> any_name() {
    std::vector<std::string_view> names;
    for (const auto& [name, handle] : scene_.schedule.names()) {
      if (std::holds_alternative<Id>(handle)) names.push_back(name);
    }
    if (names.empty()) return std::nullopt;
    return word(std::string(choices_.pick(names)));
  }

  /// A consumer of the subject, or less often a producer.
  const Site& neighbour() {
    const Stage& subject = *scene_.subject.stage;
    std::vector<unsigned> weights;
    for (const Site& site : scene_.sites) {
      weights.push_back(reads(*site.stage, subject.tensor)   ? 30
                        : reads(subject, site.stage->tensor) ? 25
                                                             : 1);
    }
    return scene_.sites[choices_.weighted(weights)];
  }

  Argument loop_of(const Site& site, size_t depth) {
    if (wild() || depth >= site.loops.size()) {
      return any_name<LoopId>().value_or(word(""));
    }
    extent_ = axis_of(*site.loops[depth]).extent;
    return word(scene_.name_of_loop(site, *site.loops[depth]));
  }

  /// Of the loop around `site` that a step last worked on: there the next one meets it.
  std::optional<size_t> recent_depth(const Site& site) const {
    const Trace& trace = scene_.schedule.trace();
    for (size_t step = trace.size(); step-- > 0;) {
      for (const std::string& name : words_of(trace[step])) {
        const auto named = scene_.schedule.names().find(name);
        if (named == scene_.schedule.names().end()) continue;
        const auto loop = std::ranges::find(site.loops, named->second,
                                            [](const Loop* l) { return Handle(l->id); });
        if (loop != site.loops.end()) return loop - site.loops.begin();
      }
    }
    return std::nullopt;
  }

  Argument loop_or(Parameter::Or alternative) {
    if (alternative == Parameter::Or::Stage && choices_.chance(1, 4)) return stage();
    if (alternative == Parameter::Or::Location && choices_.chance(1, 8)) {
      if (const auto any = any_name<LoopId>()) return *any;
    }
    // A step that names a stage and a loop usually relates the stage to another.
    const Site& site = named_subject_ && choices_.chance(3, 4) ? neighbour() : scene_.subject;
    if (const auto depth = choices_.chance(1, 3) ? recent_depth(site) : std::nullopt)
      return loop_of(site, *depth);
    const size_t count = std::max<size_t>(site.loops.size(), 1);
    const bool innermost = !named_subject_ && choices_.chance(1, 5);
    return loop_of(site, innermost ? count - 1 : choices_.below(count));
  }

  std::vector<Argument> loops() {
    const Site& subject = scene_.subject;
    const size_t count = std::max<size_t>(subject.loops.size(), 2);
    const size_t first = choices_.chance(1, 3) ? 0 : choices_.below(count - 1);
    std::vector<Argument> arguments;
    if (choices_.chance(1, 3)) {
      if (const auto pair = side_by_side()) return *pair;
    }
    const size_t last = std::min<size_t>(first + choices_.pick({1, 1, 2, 3, 8}), count - 1);
    for (size_t depth = first; depth <= last; ++depth) {
      if (depth == first || depth < subject.loops.size()) {
        arguments.push_back(loop_of(subject, depth));
      }
    }
    if (choices_.chance(1, 2)) {
      std::swap(arguments.front(), arguments.back());
      if (choices_.chance(1, 2)) shuffle(choices_, arguments);
      if (arguments.size() > 2 && choices_.chance(1, 3)) arguments.pop_back();
    }
    if (wild()) arguments.push_back(choices_.pick(arguments));
    return arguments;
  }

  /// A loop of the subject and one of another nest. Mostly they are alike, and the two stages have
  /// to do with one another.
  std::optional<std::vector<Argument>> side_by_side() {
    const Site& subject = scene_.subject;
    std::vector<std::pair<const Site*, size_t>> places;
    std::vector<unsigned> weights;
    for (const Site& other : scene_.sites) {
      const bool is_related =
          reads(*other.stage, subject.stage->tensor) || reads(*subject.stage, other.stage->tensor);
      unsigned weight = other.stage->tensor == subject.stage->tensor ? 400 : is_related ? 40 : 20;
      for (size_t depth = shared_depth(subject.loops, other.loops);
           depth < std::min(subject.loops.size(), other.loops.size()); ++depth) {
        if (subject.loops[depth]->extent != other.loops[depth]->extent) weight = 1;
        places.emplace_back(&other, depth);
        weights.push_back(weight);
      }
    }
    if (places.empty()) return std::nullopt;
    const auto [other, depth] = places[choices_.weighted(weights)];
    std::vector<Argument> arguments = {loop_of(subject, depth), loop_of(*other, depth)};
    if ((other < &subject) != wild()) std::ranges::reverse(arguments);
    return arguments;
  }

  Argument stage() {
    const Site& site = named_subject_ ? neighbour() : scene_.subject;
    named_subject_ = true;
    const Argument live = word(name_of(scene_.schedule, site.stage->id));
    return wild() ? any_name<StageId>().value_or(live) : live;
  }

  Argument tensor() {
    const Stage& subject = *scene_.subject.stage;
    const std::vector<Expr> loads = loads_in(subject.definition.value);
    TensorName name = subject.tensor;
    if (!loads.empty() && choices_.chance(named_subject_ ? 7 : 2, 8)) {
      name = choices_.pick(loads).tensor();
    }
    if (wild()) name = choices_.pick(std::span(program().buffers)).name;
    shape_ = program().buffer(name).shape;
    const auto writer = std::ranges::find_if(
        scene_.sites, [&](const Site& site) { return site.stage->tensor == name; });
    const Argument live = word(name_of(
        scene_.schedule, writer == scene_.sites.end() ? Handle(name) : Handle(writer->stage->id)));
    return wild() ? any_name<StageId>().value_or(live) : live;
  }

  /// Mostly `likely`.
  Argument integer_near(int64_t likely) {
    if (choices_.chance(1, 10)) {
      if (const auto sampled = any_name<int64_t>()) return *sampled;
    }
    if (!wild()) return {.value = likely};
    return {.value = choices_.pick<int64_t>({0, -1, -3, extent_ + 1, int64_t{1} << 31,
                                             int64_t{1} << 62, INT64_MAX, INT64_MIN})};
  }

  Argument integer() {
    // Small numbers are places and counts. The others are sizes.
    const auto value = choices_.pick<int64_t>({0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 4, 8, 16, -1});
    if (!length_ && value >= 1 && value <= 4) length_ = static_cast<size_t>(value);
    return integer_near(value);
  }

  size_t length() {
    if (!length_ || wild()) length_ = choices_.pick<size_t>({2, 2, 2, 2, 2, 3, 3, 4, 1});
    return *length_;
  }

  Argument integers() {
    Argument::List list;
    const int64_t product = extent_ > 0 ? extent_ : choices_.pick({8, 12, 64});
    for (const int64_t factor : draw_factors(choices_, product, length())) {
      list.push_back(integer_near(factor));
    }
    return {.value = list};
  }

  Argument factors() {
    Argument::List list = std::get<Argument::List>(integers().value);
    if (choices_.chance(3, 5)) {  // Most faults need a tail.
      for (Argument& factor : list) {
        const int64_t width = choices_.pick({2, 3, 4, 4, 5, 8, 16});
        const bool too_wide = width > extent_ && choices_.chance(2, 3);
        factor =
            integer_near(too_wide ? choices_.between(1, std::max<int64_t>(extent_, 1)) : width);
      }
    }
    for (int holes = wild() ? 2 : choices_.chance(5, 6); holes > 0; --holes) {
      list[choices_.chance(1, 3) ? choices_.below(list.size()) : 0] = {.value = Argument::Hole{}};
    }
    return {.value = list};
  }

  Argument numbers() {
    const size_t count = length();
    Argument::List list(count, Argument{.value = 1.0 / static_cast<double>(count)});
    if (choices_.chance(1, 8)) list[choices_.below(count)] = number();
    return {.value = list};
  }

  Argument number() {
    if (choices_.chance(3, 4)) return {.value = choices_.pick<int64_t>({0, 0, 1, 7, -1, 1000})};
    using Limits = std::numeric_limits<double>;
    return {.value = choices_.pick({0.0, -1.0, 0.5, Limits::infinity(), Limits::quiet_NaN()})};
  }

  Argument text(const std::vector<std::string_view>& examples) {
    if (examples.empty() || wild()) return {.value = Argument::Quoted{"some text"}};
    return {.value = Argument::Quoted{std::string(choices_.pick(examples))}};
  }

  Argument index_map() {
    Shape shape = shape_.value_or(extents_of(scene_.subject.stage->definition.axes));
    if (wild()) shape.push_back(2);
    return {.value = draw_index_map(choices_, *program().arena, shape)};
  }

  Choices& choices_;
  const Scene& scene_;
  bool named_subject_ = false;
  int64_t extent_ = 0;
  std::optional<Shape> shape_;
  std::optional<size_t> length_;
};

}  // namespace

Step propose(Choices& choices, const Schema& schema, const Scene& scene) {
  Step step{.primitive = std::string(schema.name)};
  Proposer proposer(choices, scene);
  for (const Parameter& parameter : schema.parameters) {
    if (parameter.optional && !choices.chance(2, 3)) continue;
    for (Argument& argument : proposer.draw(parameter)) {
      if (parameter.optional) argument.keyword = parameter.name;
      step.arguments.push_back(std::move(argument));
    }
  }
  return step;
}

std::string name_of(const Schedule& schedule, const Handle& handle) {
  for (const auto& [name, named] : schedule.names()) {
    if (named == handle) return name;
  }
  return {};
}

}  // namespace tilesmith::fuzz
