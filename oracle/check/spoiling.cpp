#include "oracle/check/spoiling.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/winograd/winograd.h"
#include "oracle/check/answers.h"
#include "oracle/semantics/samples.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

/// Iterations of the reference, for each tensor and each spoilt input.
constexpr int64_t work_on_samples = 1 << 20;
/// A form that keeps to its guard is well within this of the sum of an element's terms' sizes.
constexpr double tolerance = 1e-2;

/// The reductions that the form computes in another way.
std::vector<const Tensor*> rewritten_in(const Workload& plain, const Workload& form) {
  std::vector<const Tensor*> tensors;
  for (const Tensor& tensor : plain.tensors) {
    if (tensor.definition && tensor.definition != form[tensor.name].definition)
      tensors.push_back(&tensor);
  }
  return tensors;
}

std::optional<std::string> difference_in(const Tensor& tensor, const Workload& plain,
                                         const Workload& form, const Arrays& values) {
  Reference before(plain, values);
  Reference after(form, values);
  std::vector<std::tuple<int64_t, Enclosure, Enclosure>> samples;
  std::vector<double> sizes;
  for (const int64_t offset : sample_offsets(tensor.shape, winograd_tiles)) {
    if (after.work() > work_on_samples && samples.size() >= corners_of(tensor.shape)) break;
    const auto meant = std::get<Enclosure>(*before.element(tensor.name, offset));
    samples.emplace_back(offset, meant, std::get<Enclosure>(*after.element(tensor.name, offset)));
    sizes.push_back(std::abs(meant.high));
  }
  const double typical = typical_of(std::move(sizes));
  for (const auto& [offset, meant, got] : samples) {
    if (meant.nan || meant.has_infinity()) continue;
    // The range of a sum is at least 2^-21 of its terms' sizes, unless it is exact.
    const double size =
        std::max({std::abs(meant.high), typical, (meant.high - meant.low) * 0x1p21, 1.0});
    const double allowed = tolerance * size;
    if (!got.nan && got.low >= meant.low - allowed && got.high <= meant.high + allowed) continue;
    return fmt::format("{} is {}, but in the plain form {}",
                       element_name(tensor.name, tensor.shape, offset), to_string(got, tensor.type),
                       to_string(meant, tensor.type));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> spoiling(const Workload& plain, const Workload& form,
                                    const Workload& guard, uint64_t seed) {
  Choices choices(seed);
  const Arrays ordinary = inputs_for({.seed = seed, .workload = plain});
  for (const auto& [name, given] : ordinary) {
    if (!is_float(given.type()) || given.size() == 0 || plain.find(name)->role != Role::Input)
      continue;
    for (const double spoiler : {double{NAN}, -infinity, 1e30, 1e9, 1.0}) {
      Arrays values = ordinary;
      // In a large tensor only the corners are sure to be sampled.
      const int64_t offset = given.size() > 4096 ? 0 : choices.between(0, given.size() - 1);
      Array& spoilt = values.at(name) = given.clone();
      spoilt.set_float(offset, spoiler);
      const auto stops =
          std::get<Integer>(*Reference(guard, values).element(guard.tensors.back().name, 0));
      if (!stops.decided || stops.value != 0) continue;
      for (const Tensor* tensor : rewritten_in(plain, form)) {
        if (const auto difference = difference_in(*tensor, plain, form, values)) {
          return fmt::format("with {} = {}, the guard lets the form run, and {}",
                             element_name(TensorName(&name), given.shape(), offset), spoiler,
                             *difference);
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
