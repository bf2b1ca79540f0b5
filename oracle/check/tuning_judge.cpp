#include "oracle/check/tuning_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/winograd/winograd.h"
#include "ir/text/print.h"
#include "oracle/check/answers.h"
#include "oracle/semantics/samples.h"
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
  ReferenceJudge(Workload workload, const std::optional<Workload>& original,
                 const Latitude& latitude, ValueCache& cache)
      : workload_(std::move(workload)), latitude_(latitude) {
    for (const Tensor& tensor : workload_.tensors) {
      if (tensor.role == Role::Output) outputs_.push_back(&tensor);
      if (tensor.definition) continue;
      const uint64_t seed = seed_of({}, tensor.name);
      const std::tuple key(tensor.type, element_count(tensor.shape), seed);
      if (!cache.contains(key))
        cache.emplace(key, generate_values(tensor.type, tensor.shape, ValueStyle::Whole, seed));
      values_.emplace(tensor.name.str(), cache.at(key).reshaped(tensor.shape));
    }
    for (const Tensor* output : outputs_) {
      if (original && !straying_ && is_float(output->type)) straying_ = strays(*output, *original);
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

  const std::optional<std::string>& straying() const override { return straying_; }

 private:
  std::optional<std::string> fault_in(Reference& reference, const Tensor& output, size_t asked,
                                      const remote::Elements& elements) const {
    const auto& [offsets, bytes] = elements;
    const Array actual = array_from_bytes(output.type, {std::ssize(offsets)}, bytes);
    // The corners and the worst suspect are compared whatever they cost.
    for (const auto [first, end, least] :
         {std::array{size_t{0}, asked, corners_of(output.shape)}, {asked, offsets.size(), 1}}) {
      const int64_t limit = reference.work() + work_allowed;
      for (size_t i = first; i < end && (i < first + least || reference.work() < limit); ++i) {
        const Expected expected = *reference.element(output.name, offsets[i]);
        const auto place = static_cast<int64_t>(i);
        if (!allows(expected, actual, place)) {
          return fmt::format("{} is {}, but should be {}",
                             element_name(output.name, output.shape, offsets[i]),
                             to_string(actual, place), to_string(expected, output.type));
        }
      }
    }
    return std::nullopt;
  }

  /// A rewritten workload rounds differently, but must still compute what the original does.
  std::optional<std::string> strays(const Tensor& output, const Workload& original) const {
    Reference before(original, values_, latitude_);
    Reference after(workload_, values_, latitude_);
    const auto value = [](Reference& reference, TensorName name, int64_t offset) {
      return std::get<Enclosure>(*reference.element(name, offset));
    };
    const TensorName namesake = original.find(output.name.str())->name;
    const Shape offsets = sample_offsets(output.shape, winograd_tiles);
    std::vector<std::pair<Enclosure, Enclosure>> samples;
    double largest = 0;
    for (const int64_t offset : offsets) {
      if (samples.size() >= corners_of(output.shape) && after.work() > work_allowed) break;
      samples.emplace_back(value(before, namesake, offset), value(after, output.name, offset));
      largest = std::fmax(largest, std::abs(samples.back().first.high));
    }
    for (size_t i = 0; i < samples.size(); ++i) {
      const auto& [meant, rewritten] = samples[i];
      const double apart = std::max(meant.low - rewritten.high, rewritten.low - meant.high);
      if (!std::isfinite(apart) || apart <= rewriting_tolerance * largest) continue;
      return fmt::format("{} is {}, but before the workload was rewritten it was {}",
                         element_name(output.name, output.shape, offsets[i]),
                         to_string(rewritten, output.type), to_string(meant, output.type));
    }
    return std::nullopt;
  }

  Workload workload_;
  std::optional<std::string> straying_;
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
