#include "oracle/check/answers.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text/print.h"
#include "oracle/semantics/samples.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

/// However long one element takes, it is worth this much: a minute or so.
constexpr int64_t work_for_one_element = int64_t{1} << 30;

bool is_poisoned(const Array& array, int64_t offset) {
  const size_t width = size_of(array.type());
  return std::ranges::all_of(array.bytes().subspan(offset * width, width),
                             [](std::byte byte) { return byte == poison; });
}

/// The elements that were never written, and then those that differ most from `plain`, which may be
/// null.
Shape suspects_in(const Array& actual, const Array* plain) {
  constexpr ptrdiff_t most_suspects = 256;
  double total = 0;
  for (int64_t offset = 0; plain != nullptr && offset < plain->size(); ++offset) {
    if (const double size = std::abs(number_at(*plain, offset)); std::isfinite(size))
      total += size / static_cast<double>(plain->size());
  }
  std::vector<std::pair<double, int64_t>> distances;
  for (int64_t offset = 0; offset < actual.size(); ++offset) {
    const bool is_whole = !is_float(actual.type());
    double distance = 0;
    if (plain == nullptr || (is_whole && actual.int_at(offset) != plain->int_at(offset))) {
      distance = plain != nullptr || is_poisoned(actual, offset) ? infinity : 0;
    } else if (!is_whole) {
      const double a = actual.float_at(offset);
      const double b = plain->float_at(offset);
      // Where terms cancel, a rounding is large beside the result, but not beside the others.
      if (a != b && (!std::isnan(a) || !std::isnan(b) || is_poisoned(actual, offset)))
        distance = std::abs(a - b) / (std::abs(b) + total);
    }
    if (distance != 0) distances.emplace_back(std::isnan(distance) ? infinity : distance, offset);
  }
  const auto end = std::ranges::next(distances.begin(), most_suspects, distances.end());
  std::ranges::partial_sort(distances, end, std::greater());
  Shape offsets;
  std::transform(distances.begin(), end, std::back_inserter(offsets),
                 [](const auto& each) { return each.second; });
  return offsets;
}

/// A range says something if it is narrow beside its own numbers, or beside the `typical` size of
/// its neighbours: where terms cancel, the bound is no worse for the result being near zero.
Clarity clarity_of(const Expected& expected, double typical) {
  const auto* x = std::get_if<Enclosure>(&expected);
  if (x == nullptr)
    return std::get<Integer>(expected).decided ? Clarity::Clear : Clarity::Undecided;
  if (!x->has_numbers()) return Clarity::NotFinite;
  if (x->nan) return Clarity::Undecided;
  if (x->is_point()) return x->has_infinity() ? Clarity::NotFinite : Clarity::Clear;
  const double size = std::max({std::abs(x->low), std::abs(x->high), typical});
  const bool is_narrow = !x->on_edge && !x->has_infinity() && x->high - x->low <= size / 16;
  return is_narrow ? Clarity::Clear : Clarity::Undecided;
}

}  // namespace

bool allows(const Expected& expected, const Array& actual, int64_t offset) {
  if (const auto* whole = std::get_if<Integer>(&expected)) {
    if (whole->decided) return actual.int_at(offset) == whole->value;
    return actual.type() != Type::Bool || actual.int_at(offset) <= 1;
  }
  return std::get<Enclosure>(expected).contains(actual.float_at(offset));
}

std::string to_string(const Expected& expected, Type type) {
  Array ends(type, {2});
  if (const auto* whole = std::get_if<Integer>(&expected)) {
    ends.set_int(0, whole->value);
    return whole->decided ? to_string(ends, 0) : fmt::format("any {}", to_string(type));
  }
  const auto& range = std::get<Enclosure>(expected);
  if (!range.has_numbers()) return "nan";
  ends.set_float(0, range.low);
  ends.set_float(1, range.high);
  const std::string numbers =
      range.is_point() ? to_string(ends, 1)
                       : fmt::format("between {} and {}", to_string(ends, 0), to_string(ends, 1));
  return range.nan ? numbers + " or nan" : numbers;
}

Answers::Answers(const Workload& workload, const Arrays& inputs, int64_t iteration_limit,
                 std::span<const int64_t> tile_sizes, const Latitude& latitude)
    : reference_(workload, inputs, latitude),
      iteration_limit_(iteration_limit),
      sampled_(iteration_count(workload) > iteration_limit) {
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Output) outputs_.push_back({.tensor = &tensor});
  }
  for (Output& output : outputs_) {
    if (sampled_) {
      sample(output, sample_offsets(output.tensor->shape, tile_sizes),
             iteration_limit / std::ssize(outputs_));
      continue;
    }
    const int64_t size = element_count(output.tensor->shape);
    output.elements.reserve(size);
    for (int64_t offset = 0; offset < size; ++offset) {
      output.elements.push_back({offset, *reference_.element(output.tensor->name, offset)});
    }
  }
}

void Answers::sample(Output& output, std::span<const int64_t> offsets, int64_t work) {
  const int64_t start = reference_.work();
  const auto corners = static_cast<int64_t>(corners_of(output.tensor->shape));
  for (int64_t taken = 0; taken < std::ssize(offsets); ++taken) {
    if (taken >= corners && reference_.work() - start > work) return;
    const auto expected = reference_.element(output.tensor->name, offsets[taken],
                                             start + work + work_for_one_element);
    if (!expected) return;
    output.elements.push_back({offsets[taken], *expected});
  }
}

const Expected& Answers::at(TensorName output, int64_t offset) const {
  invariant(!sampled_, "only samples of this output are known");
  const auto name = [](const Output& candidate) { return candidate.tensor->name; };
  return std::ranges::find(outputs_, output, name)->elements[offset].expected;
}

std::vector<Clarity> Answers::Output::clarity() const {
  std::vector<double> sizes;
  for (const Element& element : elements) {
    const auto* x = std::get_if<Enclosure>(&element.expected);
    if (x != nullptr && x->has_numbers() && !x->has_zero())
      sizes.push_back(std::min(std::abs(x->low), std::abs(x->high)));
  }
  const double typical = typical_of(std::move(sizes));
  std::vector<Clarity> each;
  each.reserve(elements.size());
  for (const Element& element : elements) each.push_back(clarity_of(element.expected, typical));
  return each;
}

Tally Answers::tally() const {
  Tally tally;
  for (const Output& output : outputs_) {
    const bool floats = is_float(output.tensor->type);
    (floats ? tally.floats : tally.integers) +=
        plain_.empty() ? std::ssize(output.elements) : element_count(output.tensor->shape);
    (floats ? tally.undecided_floats : tally.undecided_integers) +=
        std::ranges::count(output.clarity(), Clarity::Undecided);
  }
  return tally;
}

std::optional<Fault> Answers::compare(const Output& output, const Array& actual) {
  const auto wrong = [&](const Element& element) {
    return !allows(element.expected, actual, element.offset);
  };
  const auto first = std::ranges::find_if(output.elements, wrong);
  if (first == output.elements.end()) return std::nullopt;

  const Tensor& tensor = *output.tensor;
  const bool unwritten = is_poisoned(actual, first->offset) && size_of(tensor.type) > 1;
  return Fault{unwritten ? Finding::Kind::UnwrittenOutput : Finding::Kind::WrongValue,
               fmt::format("{} is {}, but should be {} (wrong: {} of the {} elements compared)",
                           element_name(tensor.name, tensor.shape, first->offset),
                           unwritten ? "never written" : to_string(actual, first->offset),
                           to_string(first->expected, tensor.type),
                           std::ranges::count_if(output.elements, wrong), output.elements.size())};
}

std::optional<Fault> Answers::judge(const Execution& execution) {
  if (execution.fault) return execution.fault;
  for (const Output& output : outputs_) {
    const auto found = execution.outputs.find(output.tensor->name.str());
    if (found == execution.outputs.end() || found->second.type() != output.tensor->type ||
        found->second.size() != element_count(output.tensor->shape)) {
      return Fault{Finding::Kind::UnwrittenOutput,
                   fmt::format("there is no output {} of type {}", output.tensor->name.str(),
                               to_string(output.tensor->type, output.tensor->shape))};
    }
    const Array& actual = found->second;
    if (auto fault = compare(output, actual)) return fault;
    if (!sampled_) continue;

    const auto plain = plain_.find(output.tensor->name.str());
    const Shape offsets = suspects_in(actual, plain == plain_.end() ? nullptr : &plain->second);
    Output suspects{.tensor = output.tensor};
    sample(suspects, offsets, iteration_limit_);
    if (auto fault = compare(suspects, actual)) return fault;
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
