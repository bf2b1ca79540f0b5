#include "oracle/stored_outputs.h"

#include <fmt/core.h>

#include "ir/print.h"

namespace tilesmith::oracle {
namespace {

constexpr double absolute_tolerance = 1e-7;
constexpr double relative_tolerance = 1e-3;

double largest_finite(const Array& array) {
  double largest = 0;
  for (int64_t offset = 0; is_float(array.type()) && offset < array.size(); ++offset) {
    const double size = std::abs(array.float_at(offset));
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  return largest;
}

bool floats_agree(double actual, double stored, double largest,
                  const std::optional<Enclosure>& range, Origin origin) {
  if (actual == stored || (std::isnan(actual) && std::isnan(stored))) return true;
  const double width =
      range && range->has_numbers() && !range->is_point() ? range->high - range->low : 0;
  // Worst-case bounds grow with each layer, and a deep model's would excuse anything: for
  // a probability, that is the range from 0 to 1.
  const bool bounded = range && (origin == Origin::Reference || range->on_edge ||
                                 width <= std::max(largest, 1.0) / 2);
  if (!std::isfinite(actual) || !std::isfinite(stored)) {
    return bounded && range->contains(actual) && range->contains(stored);
  }
  const double allowed =
      bounded ? (relative_tolerance * std::abs(stored)) + width : relative_tolerance * largest;
  return std::abs(actual - stored) <= absolute_tolerance + allowed;
}

}  // namespace

std::optional<Fault> compare_with_stored(const std::string& name, const Array& actual,
                                         const Array& stored, const Bound& bound, Origin origin) {
  if (actual.type() != stored.type() || actual.shape() != stored.shape()) {
    return Fault{Finding::Kind::WrongValue,
                 fmt::format("{} is {}, but the stored output is {}", name,
                             to_string(actual.type(), actual.shape()),
                             to_string(stored.type(), stored.shape()))};
  }
  const double largest = largest_finite(stored);
  const auto agrees = [&](int64_t offset) {
    if (!is_float(actual.type())) {
      return actual.int_at(offset) == stored.int_at(offset) ||
             (bound && !std::get<Integer>(bound(offset)).decided);
    }
    std::optional<Enclosure> range;
    if (bound) range = settled(actual.type(), std::get<Enclosure>(bound(offset)));
    return floats_agree(actual.float_at(offset), stored.float_at(offset), largest, range, origin);
  };

  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t offset = 0; offset < actual.size(); ++offset) {
    if (!agrees(offset) && wrong++ == 0) first = offset;
  }
  if (wrong == 0) return std::nullopt;
  return Fault{
      Finding::Kind::WrongValue,
      fmt::format("{} is {}, but the stored output has {} (wrong: {} of {} elements)",
                  element_name(TensorName(&name), actual.shape(), first), to_string(actual, first),
                  to_string(stored, first), wrong, actual.size())};
}

}  // namespace tilesmith::oracle
