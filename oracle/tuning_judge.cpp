#include "oracle/tuning_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/print.h"
#include "oracle/answers.h"
#include "oracle/samples.h"
#include "runtime/raw_array.h"

namespace tilesmith::oracle {
namespace {

/// Iterations of the reference for an output's samples, and as many again for its suspects.
constexpr int64_t work_allowed = 1 << 19;
constexpr size_t most_samples = 1024;
/// Of the largest output, as for a whole model.
constexpr double rewriting_tolerance = 1e-3;

using ValueCache = std::map<std::tuple<Type, int64_t, uint64_t>, Array>;

class ReferenceJudge final : public tune::Judge {
 public:
  ReferenceJudge(Workload workload, std::optional<Workload> original, const Latitude& latitude,
                 ValueCache& cache)
      : workload_(std::move(workload)), original_(std::move(original)), latitude_(latitude) {
    for (const Tensor& tensor : workload_.tensors) {
      if (tensor.role == Role::Output) outputs_.push_back(&tensor);
      if (tensor.definition) continue;
      const uint64_t seed = seed_of({}, tensor.name);
      const std::tuple key(tensor.type, element_count(tensor.shape), seed);
      if (!cache.contains(key))
        cache.emplace(key, generate_values(tensor.type, tensor.shape, ValueStyle::Whole, seed));
      values_.emplace(tensor.name.str(), cache.at(key).reshaped(tensor.shape));
    }
  }

  const Arrays& values() const override { return values_; }

  std::vector<Shape> offsets(const Program& program) const override {
    std::vector<Shape> asked;
    for (const Tensor* output : outputs_) {
      Shape& samples = asked.emplace_back(sample_offsets(output->shape, tile_sizes(program)));
      samples.resize(std::min(samples.size(), most_samples));
    }
    return asked;
  }

  std::optional<std::string> fault(std::span<const Shape> asked,
                                   std::span<const remote::Elements> elements) const override {
    Reference reference(workload_, values_, latitude_);
    for (size_t place = 0; place < outputs_.size(); ++place) {
      if (auto fault = fault_in(reference, *outputs_[place], asked[place].size(), elements[place]))
        return fault;
    }
    return std::nullopt;
  }

 private:
  struct Compared {
    int64_t offset;
    Enclosure expected;
    double actual;
  };

  std::optional<std::string> fault_in(Reference& reference, const Tensor& output, size_t asked,
                                      const remote::Elements& elements) const {
    const auto& [offsets, bytes] = elements;
    const Array actual = array_from_bytes(output.type, {std::ssize(offsets)}, bytes);
    const auto is_long = [](int64_t extent) { return extent > 1; };
    const size_t corners = size_t{1}
                           << std::min<size_t>(std::ranges::count_if(output.shape, is_long), 10);
    std::vector<Compared> reals;
    // The corners and the worst suspect are compared whatever they cost.
    for (const auto [first, end, least] :
         {std::array{size_t{0}, asked, corners}, {asked, offsets.size(), 1}}) {
      const int64_t limit = reference.work() + work_allowed;
      for (size_t i = first; i < end && (i < first + least || reference.work() < limit); ++i) {
        const Expected expected = *reference.element(output.name, offsets[i]);
        const auto place = static_cast<int64_t>(i);
        if (!allows(expected, actual, place)) {
          return fmt::format("{} is {}, but should be {}",
                             element_name(output.name, output.shape, offsets[i]),
                             to_string(actual, place), to_string(expected, output.type));
        }
        if (is_float(output.type))
          reals.push_back({offsets[i], std::get<Enclosure>(expected), actual.float_at(place)});
      }
    }
    return original_ ? strays(output, reals) : std::nullopt;
  }

  /// A rewritten workload rounds differently, but must still compute what the original does.
  std::optional<std::string> strays(const Tensor& output, std::span<const Compared> reals) const {
    Reference reference(*original_, values_, latitude_);
    double largest = 0;
    for (const Compared& element : reals) largest = std::fmax(largest, std::abs(element.actual));
    for (const auto& [offset, rewritten, actual] : reals) {
      const auto meant = std::get<Enclosure>(*reference.element(output.name, offset));
      const bool overlaps = meant.low <= rewritten.high && rewritten.low <= meant.high;
      const double apart = std::max(meant.low - actual, actual - meant.high);
      if (overlaps || !std::isfinite(apart) || apart <= rewriting_tolerance * largest) continue;
      return fmt::format("{} is {}, but before the workload was rewritten it was {}",
                         element_name(output.name, output.shape, offset), actual,
                         to_string(meant, output.type));
    }
    return std::nullopt;
  }

  Workload workload_;
  std::optional<Workload> original_;
  Latitude latitude_;
  std::vector<const Tensor*> outputs_;
  Arrays values_;
};

}  // namespace

tune::JudgeFactory reference_judges(const Latitude& latitude) {
  return [latitude, cache = std::make_shared<ValueCache>()](
             const Workload& workload, const std::optional<Workload>& original) {
    return std::make_shared<ReferenceJudge>(workload, original, latitude, *cache);
  };
}

}  // namespace tilesmith::oracle
