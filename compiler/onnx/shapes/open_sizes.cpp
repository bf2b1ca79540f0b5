#include "onnx/shapes/open_sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "ir/limits.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "support/error.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

/// Two demands can narrow each other's sizes by one at a time. After this many attempts, what is
/// left becomes requirements.
constexpr size_t max_attempts = 4 * max_open_sizes;

/// Where a range ends that nothing bounds. Up to here, an f32 holds every whole number.
constexpr int64_t longest_default = int64_t{1} << 24;

std::string size_name(size_t number) {
  return fmt::format("n{}", number);
}

size_t size_number(Expr size) {
  return std::stoul(size.name().substr(1));
}

Sizes sizes_in(Expr e) {
  Sizes sizes;
  collect_sizes(e, sizes);
  return sizes;
}

}  // namespace

void OpenSizes::declare(const std::string& label, std::optional<Interval> range) {
  if (std::ranges::count(dimensions_, label, &Dimension::label) > 0) return;
  if (dimensions_.size() == max_open_sizes)
    throw InputError(fmt::format("the model has more than {} open sizes", max_open_sizes));
  Dimension& added = dimensions_.emplace_back(label);
  added.is_given = range.has_value();
  added.range = range.value_or(added.range);
}

void OpenSizes::begin_attempt() {
  ++attempts_;
  enter_block(0, /*is_conditional=*/false);
  requirements_.clear();
  labels_.clear();
  for (const Dimension& dimension : dimensions_)
    labels_.emplace(size_name(labels_.size()), dimension.label);
}

void OpenSizes::describe_in(Model& model) const {
  model.size_labels = labels_;
  model.requirements = requirements_;
}

bool OpenSizes::is_required(Expr left, Expr right) const {
  return std::ranges::any_of(requirements_, [&](const SizeRequirement& known) {
    return (known.block == 0 || known.block == block_) &&
           std::minmax(known.left, known.right) == std::minmax(left, right);
  });
}

void OpenSizes::add_requirement(const Extent& a, const Extent& b, const std::string& complaint) {
  const Expr left = a.length(arena());
  const Expr right = b.length(arena());
  if (!is_required(left, right))
    requirements_.push_back({left, right, fmt::format("{}: {}", node_, complaint), block_});
}

void OpenSizes::rewind(Mark mark) {
  requirements_.resize(mark.requirements);
  while (labels_.size() > mark.sizes) labels_.erase(size_name(labels_.size() - 1));
}

bool OpenSizes::has_sizes_since(Mark mark, const Extent& extent) const {
  return std::ranges::any_of(sizes_in(extent.length(arena())), [&](const auto& size) {
    return size_number(size.second) >= mark.sizes;
  });
}

Extent OpenSizes::dimension(const std::string& label) {
  const auto found = std::ranges::find(dimensions_, label, &Dimension::label);
  return {*this, length_of(found - dimensions_.begin())};
}

Expr OpenSizes::length_of(size_t dimension) {
  const Dimension& own = dimensions_[dimension];
  if (own.replacement) {
    return transform(own.replacement,
                     [&](Expr e) { return e.op() == Op::Size ? length_of(size_number(e)) : e; });
  }
  const auto [least, most] = own.range;
  if (least == most) return arena().index(least);
  return size_within(size_name(dimension), own.range, own.is_given ? most : longest_default);
}

Expr OpenSizes::size_within(const std::string& name, Interval range, int64_t default_most) const {
  const auto shortened = shortened_.find(name);
  const int64_t most = shortened == shortened_.end() ? default_most : shortened->second;
  return arena().open_size(name, range.min, std::clamp(most, range.min + 1, range.max));
}

Expr OpenSizes::add_size(const std::string& label, const std::optional<Extent>& bound) {
  const std::string name = size_name(labels_.size());
  if (labels_.size() >= max_open_sizes)
    throw InputError(fmt::format("the model has more than {} open sizes", max_open_sizes));
  labels_.emplace(name, label);
  if (!bound) return size_within(name, {0, max_size}, longest_default);
  return size_within(name, {0, std::clamp<int64_t>(bound->most(), 1, max_size)}, max_size);
}

OpenSizes::Dimension* OpenSizes::dimension_of(Expr size) {
  const bool is_one = size.op() == Op::Size && size_number(size) < dimensions_.size();
  return is_one ? &dimensions_[size_number(size)] : nullptr;
}

bool OpenSizes::require(Op relation, const Extent& a, const Extent& b) {
  const Extent left = relation == Op::Eq ? a : max(a, b);
  if (is_required(left.length(arena()), b.length(arena()))) return true;
  const Expr condition = binary(relation, (a - b).length(arena()), 0);
  if (const Expr known = analyzer_.simplify(condition); known.is_const()) return known.is(1);

  if (attempts_ < max_attempts && !is_conditional_) {
    if (relation == Op::Eq && eliminate(a - b)) start_again();
    for (const auto& [name, size] : sizes_in(condition)) {
      if (narrow(size, condition)) start_again();
    }
  }
  add_requirement(left, b,
                  fmt::format("{} must be {}{}", a, relation == Op::Eq ? "" : "at most ", b));
  return true;
}

/// Solves `zero == 0` for a dimension, in terms of the others. One that was declared later is first
/// to give way.
bool OpenSizes::eliminate(const Extent& zero) {
  const Sizes sizes = sizes_in(zero.length(arena()));
  for (const auto& [name, size] : sizes) {
    if (dimension_of(size) == nullptr) return false;
  }
  for (size_t number = dimensions_.size(); number-- > 0;) {
    const auto size = sizes.find(size_name(number));
    if (size == sizes.end()) continue;
    const Extent own(*this, size->second);
    for (const Extent& solution : {own - zero, own + zero}) {
      const Expr length = solution.length(arena());
      if (contains(length, size->second) || solution.least() < 0 ||
          (dimensions_[number].is_given && solution.is_open()))
        continue;
      dimensions_[number].replacement = length;
      return true;
    }
  }
  return false;
}

/// Cuts off each end of the range for as far as the condition is certainly false.
bool OpenSizes::narrow(Expr size, Expr condition) {
  Dimension* dimension = dimension_of(size);
  if (dimension == nullptr) return false;
  const auto fails = [&](int64_t least, int64_t most) {
    const Expr part = arena().open_size(size.name(), least, most);
    return analyzer_.simplify(substitute(condition, {{size, part}})).is(0);
  };
  const int64_t least =
      *std::ranges::partition_point(std::views::iota(size.least(), size.most()),
                                    [&](int64_t last) { return fails(size.least(), last); });
  const int64_t end =
      *std::ranges::partition_point(std::views::iota(least + 1, size.most() + 1),
                                    [&](int64_t first) { return !fails(first, size.most()); });
  if (least > size.least()) dimension->range.min = least;
  if (end <= size.most()) dimension->range.max = end - 1;
  return least > size.least() || end <= size.most();
}

/// Tensors may have shrunk, and so the ranges that were shortened for them get another chance.
void OpenSizes::start_again() {
  shortened_.clear();
  throw ImportAgain();
}

void OpenSizes::make_room(const Extents& shape) {
  std::vector<Expr> lengths(shape.size());
  std::ranges::transform(shape, lengths.begin(),
                         [&](const Extent& e) { return e.length(arena()); });
  for (bool has_shortened = false;; has_shortened = true) {
    double count = 1;
    Sizes sizes;
    for (const Expr length : lengths) {
      count *= static_cast<double>(std::max<int64_t>(capacity_of(length), 1));
      collect_sizes(length, sizes);
    }
    if (count <= static_cast<double>(max_elements)) {
      if (has_shortened) throw ImportAgain();
      return;
    }
    Expr longest;
    for (const auto& [name, size] : sizes) {
      const Dimension* dimension = dimension_of(size);
      if ((dimension == nullptr || !dimension->is_given) && size.most() > 2 * (size.least() + 1) &&
          (!longest || size.most() > longest.most()))
        longest = size;
    }
    if (!longest) {
      throw InputError(
          fmt::format("[{}] could have more than 2^48 elements", fmt::join(shape, ", ")), {},
          "bound its dimensions with --shape NAME=LEAST:MOST");
    }
    const auto most = static_cast<int64_t>(std::bit_floor<uint64_t>(longest.most() - 1));
    shortened_[longest.name()] = most;
    lengths =
        substitute(lengths, {{longest, arena().open_size(longest.name(), longest.least(), most)}});
  }
}

void OpenSizes::allow_empty(Expr length) {
  Dimension* dimension = dimension_of(length);
  if (dimension == nullptr || dimension->is_given || dimension->range.min != 1 ||
      std::exchange(dimension->may_be_empty, true))
    return;
  dimension->range.min = 0;
  throw ImportAgain();
}

std::string OpenSizes::text_of(Expr length) const {
  return with_labels(Model{.size_labels = labels_}, length);
}

std::string OpenSizes::advice(Expr length) const {
  std::string options;
  for (const auto& [name, size] : sizes_in(length)) {
    if (size_number(size) >= dimensions_.size()) return "that depends on data";
    options += fmt::format(" --shape {}=N", printable(labels_.at(name)));
  }
  return "give" + options;
}

}  // namespace tilesmith
