#include "fuzz/generate/workload_builder.h"

#include <algorithm>
#include <array>
#include <set>

#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// Beyond this many elements, an extent is a product of two of the usual ones.
constexpr int64_t small_tensor = 4096;

std::vector<Axis> lettered_axes(Arena& arena, const Shape& shape, std::string_view letters) {
  std::vector<Axis> axes;
  for (const int64_t extent : shape) {
    std::string name(1, letters[axes.size() % letters.size()]);
    if (axes.size() >= letters.size()) name += std::to_string(axes.size());
    axes.push_back({.var = arena.var(name), .extent = extent});
  }
  return axes;
}

int64_t integer_root(int64_t value, size_t degree) {
  for (int64_t root = 1;; ++root) {
    int64_t power = 1;
    for (size_t i = 0; i < degree; ++i) power *= root + 1;
    if (power > value) return root;
  }
}

}  // namespace

int64_t draw_extent(Choices& choices, int64_t limit) {
  static constexpr std::array<int64_t, 32> extents = {1,  2,  3,  4,  4,  5,  6,  7,   8,   8,  9,
                                                      10, 11, 12, 13, 15, 16, 16, 17,  18,  23, 24,
                                                      31, 32, 33, 48, 63, 64, 65, 127, 128, 129};
  const auto count = static_cast<uint64_t>(
      std::ranges::upper_bound(extents, std::max<int64_t>(limit, 1)) - extents.begin());
  const uint64_t first = choices.below(count);
  return extents[choices.chance(3, 4) ? std::max(first, choices.below(count)) : first];
}

Shape draw_shape(Choices& choices, size_t rank, int64_t elements) {
  const bool is_large = elements > small_tensor;
  Shape shape;
  for (size_t left = rank; left > 0; --left) {
    // Only loops of one extent can be merged, or mistaken for one another.
    const bool repeats = !shape.empty() && shape.back() <= elements && choices.chance(1, 4);
    shape.push_back(
        repeats ? shape.back()
                : draw_extent(choices, std::min(elements, 2 * integer_root(elements, left))));
    elements /= shape.back();
  }
  for (int64_t& extent : shape) {
    if (!is_large || elements < 2) break;
    const int64_t factor = draw_extent(choices, elements);
    extent *= factor;
    elements /= factor;
  }
  shuffle(choices, shape);
  return shape;
}

Type draw_type(Choices& choices) {
  if (choices.chance(2, 5)) return choices.pick(data_types);
  return choices.pick({Type::F32, Type::F32, Type::I32});
}

Type draw_integer_type(Choices& choices) {
  return choices.pick(
      {Type::I32, Type::I64, Type::I8, Type::I16, Type::U8, Type::U16, Type::U32, Type::U64});
}

Shape draw_factors(Choices& choices, int64_t product, size_t count) {
  Shape factors(count, 1);
  if (count == 0) return factors;
  for (int64_t prime = 2; prime * prime <= product; ++prime) {
    for (; product % prime == 0; product /= prime) factors[choices.below(count)] *= prime;
  }
  factors[choices.below(count)] *= product;
  return factors;
}

WorkloadBuilder::WorkloadBuilder(Choices& source, Workload workload, int64_t elements)
    : choices(source), workload_(std::move(workload)), elements_(elements) {}

int WorkloadBuilder::stage_count() const {
  return static_cast<int>(
      std::ranges::count_if(tensors(), [](const Tensor& t) { return t.definition.has_value(); }));
}

int64_t WorkloadBuilder::headroom(int64_t iterations) const {
  return std::max<int64_t>(1, 8 * elements_ / std::max<int64_t>(iterations, 1));
}

std::vector<Axis> WorkloadBuilder::axes(const Shape& shape) const {
  return lettered_axes(arena(), shape, "ijklm");
}

std::vector<Axis> WorkloadBuilder::reduction_axes(const Shape& shape) const {
  return lettered_axes(arena(), shape, "rstuv");
}

TensorName WorkloadBuilder::fresh_name(std::string_view stem) const {
  std::string name(stem);
  for (int n = 2; workload_.find(name) != nullptr; ++n)
    name = std::string(stem) + std::to_string(n);
  return arena().tensor(name);
}

Tensor WorkloadBuilder::operand(Type type, Shape shape) {
  const bool constant = choices.chance(1, 6);
  return workload_.tensors.emplace_back(Tensor{.name = fresh_name(constant ? "K" : "X"),
                                               .role = constant ? Role::Const : Role::Input,
                                               .type = type,
                                               .shape = std::move(shape)});
}

Tensor WorkloadBuilder::table(Type type, Shape shape, std::span<const double> values) {
  Array array(type, shape);
  for (int64_t i = 0; i < array.size(); ++i) array.set_float(i, values[static_cast<size_t>(i)]);
  return workload_.tensors.emplace_back(Tensor{.name = fresh_name("K"),
                                               .role = Role::Const,
                                               .type = type,
                                               .shape = std::move(shape),
                                               .values = std::move(array)});
}

Tensor WorkloadBuilder::stage(std::string_view stem, std::vector<Axis> axes, Expr value) {
  return workload_.tensors.emplace_back(
      define(fresh_name(stem), Role::Let, {.axes = std::move(axes), .value = value}));
}

Tensor WorkloadBuilder::stage(std::string_view stem, std::vector<Axis> axes, Reducer reducer,
                              std::vector<Axis> reduction_axes, Expr value) {
  return workload_.tensors.emplace_back(define(fresh_name(stem), Role::Let,
                                               {.axes = std::move(axes),
                                                .reducer = reducer,
                                                .reduction_axes = std::move(reduction_axes),
                                                .value = value}));
}

Tensor WorkloadBuilder::stage(TensorName name, Definition definition) {
  return workload_.tensors.emplace_back(define(name, Role::Let, std::move(definition)));
}

Expr WorkloadBuilder::read(const Tensor& tensor, const std::vector<Expr>& indices) const {
  return tensor.at(arena(), indices);
}

Expr WorkloadBuilder::read_broadcast(const Tensor& tensor, std::span<const Axis> axes) {
  if (tensor.shape == extents_of(axes)) return read(tensor, variables_of(axes));
  std::vector<Axis> unused(axes.begin(), axes.end());
  std::vector<Expr> indices;
  for (const int64_t extent : tensor.shape) {
    const auto same = std::ranges::find(unused, extent, &Axis::extent);
    if (same != unused.end()) {
      indices.push_back(same->var);
      unused.erase(same);
    } else if (axes.empty() || !choices.chance(3, 4)) {
      indices.push_back(arena().index(choices.between(0, extent - 1)));
    } else if (const Axis axis = choices.pick(axes); axis.extent <= extent) {
      indices.push_back(axis.var);
    } else {
      indices.push_back(choices.chance(1, 2) ? floormod(axis.var, extent)
                                             : min(axis.var, extent - 1));
    }
  }
  return read(tensor, indices);
}

Workload WorkloadBuilder::finish() && {
  std::set<TensorName> read;
  for (const Tensor& tensor : tensors()) {
    if (!tensor.definition) continue;
    for (const Expr load : loads_in(tensor.definition->value)) {
      if (load.tensor() != tensor.name) read.insert(load.tensor());
    }
  }
  for (Tensor& tensor : workload_.tensors) {
    if (!tensor.definition) continue;
    const bool last = &tensor == &workload_.tensors.back();
    // An unread let is dead code, which a compiler has to survive too.
    const bool output =
        read.contains(tensor.name) ? choices.chance(1, 5) : last || !choices.chance(1, 30);
    tensor.role = output ? Role::Output : Role::Let;
  }
  return std::move(workload_);
}

}  // namespace tilesmith::fuzz
