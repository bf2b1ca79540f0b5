#include "oracle/check/models/stored_outputs.h"

#include <fmt/core.h>

#include "ir/text/print.h"

namespace tilesmith::oracle {
namespace {

constexpr double absolute_tolerance = 1e-7;
constexpr double relative_tolerance = 1e-3;
/// The noise is the most of a few runs, and a tensor may have millions of elements.
constexpr double noise_margin = 6;

double tolerance_at(Type type, double stored) {
  if (!is_float(type) || !std::isfinite(stored)) return 0;
  return absolute_tolerance + (relative_tolerance * std::abs(stored)) + (2 * spacing(type, stored));
}

/// One output beside its stored values.
class Comparison {
 public:
  Comparison(const Array& actual, const Array& stored, const Excuses& excuses, Origin origin)
      : actual_(actual), stored_(stored), excuses_(excuses), origin_(origin) {}

  /// Nothing if the element is wrong.
  std::optional<Clarity> judge(int64_t offset) {
    const Type type = actual_.type();
    const double a = number_at(actual_, offset);
    const double b = number_at(stored_, offset);
    const bool is_same = is_float(type) ? a == b || (std::isnan(a) && std::isnan(b))
                                        : actual_.int_at(offset) == stored_.int_at(offset);
    if (is_same) return std::isfinite(a) ? Clarity::Clear : Clarity::NotFinite;
    const double excess = std::abs(a - b) - tolerance_at(type, b);
    if (is_float(type) && excess <= 0) return Clarity::Clear;

    const bool is_in_range = excuses_.range && spans(excuses_.range(offset), a, b, excess);
    if (is_in_range && origin_ == Origin::Reference) return Clarity::Undecided;
    const double noise = noise_at(offset);
    if (noise > 0 && (noise == infinity || excess <= noise_margin * noise))
      return noise <= std::max(std::abs(b), typical_) / 2 ? Clarity::Clear : Clarity::Undecided;
    return is_in_range ? std::optional(Clarity::Undecided) : std::nullopt;
  }

 private:
  bool spans(const Expected& expected, double a, double b, double excess) const {
    const auto* range = std::get_if<Enclosure>(&expected);
    if (range == nullptr) return !std::get<Integer>(expected).decided;
    if (!range->on_edge && origin_ != Origin::Reference) return false;
    if (!std::isfinite(a) || !std::isfinite(b)) return range->contains(a) && range->contains(b);
    return excess <= range->high - range->low;
  }

  double noise_at(int64_t offset) {
    if (!excuses_.noise) return 0;
    if (!noise_) measure();
    return std::max(noise_->float_at(offset), least_jump_);
  }

  /// A quantized value jumps by a whole step or not at all, and a few runs do not show each element
  /// that can. So all are allowed the least jump that any has made.
  void measure() {
    noise_ = excuses_.noise();
    std::vector<double> sizes(stored_.size());
    for (int64_t offset = 0; offset < stored_.size(); ++offset) {
      const double noise = noise_->float_at(offset);
      sizes[offset] = std::abs(number_at(stored_, offset));
      const bool jumps =
          std::isfinite(noise) && noise > tolerance_at(stored_.type(), sizes[offset]);
      if (jumps && (least_jump_ == 0 || noise < least_jump_)) least_jump_ = noise;
    }
    typical_ = typical_of(std::move(sizes));
  }

  const Array& actual_;
  const Array& stored_;
  const Excuses& excuses_;
  Origin origin_;
  std::optional<Array> noise_;
  double least_jump_ = 0;
  double typical_ = 0;
};

}  // namespace

Agreement compare_with_stored(const std::string& name, const Array& actual, const Array& stored,
                              const Excuses& excuses, Origin origin) {
  const std::string_view source = origin == Origin::Unfused ? "unfused model" : "stored output";
  if (actual.type() != stored.type() || actual.shape() != stored.shape()) {
    return {Fault{
        Finding::Kind::WrongValue,
        fmt::format("{} is {}, but the {} is {}", name, to_string(actual.type(), actual.shape()),
                    source, to_string(stored.type(), stored.shape()))}};
  }
  Comparison comparison(actual, stored, excuses, origin);
  Agreement agreement;
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t offset = 0; offset < actual.size(); ++offset) {
    const std::optional<Clarity> clarity = comparison.judge(offset);
    agreement.clarity.push_back(clarity.value_or(Clarity::Undecided));
    if (!clarity && wrong++ == 0) first = offset;
  }
  if (wrong == 0) return agreement;
  agreement.fault = {
      Finding::Kind::WrongValue,
      fmt::format("{} is {}, but the {} has {} (wrong: {} of {} elements)",
                  element_name(TensorName(&name), actual.shape(), first), to_string(actual, first),
                  source, to_string(stored, first), wrong, actual.size())};
  return agreement;
}

}  // namespace tilesmith::oracle
