// a, b = loop_partition(i, [3, _])
//
//   for i<10              for a<3
//     B[i] = ...    =>      B[a] = ...
//                         for b<7
//                           B[b + 3] = ...
//
// The names of the loops and stages inside go on naming those of the first part. A reduction over
// the loop is decomposed first, so that the later parts carry on where the first stops.
// Iterations that the factors leave over are one more part.

#include <algorithm>

#include "ir/build.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check loop_partition_factors{"loop_partition.factors"};

Refusable<std::vector<int64_t>> lengths_for(const Factors& factors, int64_t extent) {
  std::vector<int64_t> lengths;
  int64_t left = extent;
  for (const auto& factor : factors) {
    if (factor && (*factor < 1 || *factor > left)) {
      return refuse(
          loop_partition_factors,
          fmt::format("a part of {} does not fit the {} iterations that are left", *factor, left));
    }
    lengths.push_back(factor.value_or(0));
    left -= lengths.back();
  }
  if (const auto hole = std::ranges::find(lengths, 0); hole != lengths.end()) {
    if (left == 0) return refuse(loop_partition_factors, "no iteration is left for `_`");
    *hole = left;
  } else if (left > 0) {
    lengths.push_back(left);
  }
  return lengths;
}

/// Gives a copied body its own loops and stages.
void renumber(Program& program, std::vector<Node>& body, Substitution& renamed,
              std::span<Buffer> buffers) {
  for (Node& node : body) {
    if (auto* loop = std::get_if<Loop>(&node)) {
      const Loop fresh = new_loop(program, name_of(*loop), 0);
      renamed.emplace(loop->var, fresh.var);
      for (Buffer& buffer : buffers) {
        if (buffer.rolling && buffer.rolling->loop == loop->id) buffer.rolling->loop = fresh.id;
      }
      loop->id = fresh.id;
      loop->var = fresh.var;
      renumber(program, loop->body, renamed, buffers);
    } else {
      std::get<Stage>(node).id = new_stage_id(program);
    }
  }
}

/// Gives a copied body its own tensor, so that this stays as deep as the original.
void duplicate(Edit& edit, std::vector<Node>& body, Buffer buffer) {
  const TensorName original = buffer.name;
  buffer.name = edit.add_buffer(original.str(), buffer.type, {}, buffer.scope);
  edit.program.buffer(buffer.name) = buffer;
  for_each_stage(body, [&](Stage& stage) {
    if (stage.tensor == original) stage.tensor = buffer.name;
    redirect_loads(stage, original, buffer.name);
  });
}

void decompose_reductions_over(Edit& edit, LoopId id) {
  std::vector<StageId> reductions;
  for (const Site& site : sites_of(edit.program)) {
    if (site.stage->part == Stage::Part::Whole && site.reduces_over(edit.loop(id)))
      reductions.push_back(site.stage->id);
  }
  for (const StageId stage : reductions)
    split_off_start(edit, stage, edit.site(stage).reduction_depth());
}

Outcome apply_loop_partition(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<LoopId>(0);
  const auto lengths = lengths_for(arguments.get<Factors>(1), edit.loop(id).extent.int_value());
  if (!lengths) return std::unexpected(lengths.error());
  decompose_reductions_over(edit, id);

  std::vector<Buffer> inside;
  const std::vector<Site> sites = sites_of(edit.program);
  std::ranges::copy_if(edit.program.buffers, std::back_inserter(inside), [&](const Buffer& buffer) {
    return std::ranges::count(home_of(sites, buffer), id, &Loop::id) > 0;
  });

  const Loop whole = edit.loop(id);
  std::vector<Node> parts;
  Results results;
  int64_t start = 0;
  for (const int64_t length : *lengths) {
    Loop part = new_loop(
        edit.program,
        edit.name_for(parts.size(), fmt::format("{}{}", name_of(whole), parts.size())), length);
    part.kind = whole.kind;
    part.annotations = whole.annotations;
    part.intrinsic = whole.intrinsic;
    part.body = whole.body;
    Substitution renamed = {{whole.var, start == 0 ? part.var : part.var + start}};
    if (start > 0) {
      std::vector<Buffer> copies = inside;
      renumber(edit.program, part.body, renamed, copies);
      for (const Buffer& buffer : copies) duplicate(edit, part.body, buffer);
    }
    rebind(part.body, renamed);
    results.emplace_back(part.id);
    parts.emplace_back(std::move(part));
    start += length;
  }
  auto [body, index] = edit.place_of(id);
  body.insert(body.erase(body.begin() + static_cast<ptrdiff_t>(index)), parts.begin(), parts.end());
  return results;
}

}  // namespace

Primitive loop_partition() {
  return {{.name = "loop_partition",
           .parameters = {{"loop", Parameter::Kind::Loop}, {"factors", Parameter::Kind::Factors}},
           .checks = {loop_partition_factors}},
          Primitive::Gives::Loops,
          apply_loop_partition};
}

}  // namespace tilesmith::primitives
