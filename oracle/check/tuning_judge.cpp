#include "oracle/check/tuning_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "driver/compile.h"
#include "ir/text/print.h"
#include "oracle/check/answers.h"
#include "oracle/equivalence/equivalence.h"
#include "oracle/semantics/edge_sizes.h"
#include "oracle/semantics/samples.h"
#include "runtime/raw_array.h"
#include "support/machine/available_cpus.h"

namespace tilesmith::oracle {
namespace {

/// Iterations of the reference for an output's samples, and as many again for its suspects.
constexpr int64_t work_allowed = 1 << 19;
constexpr size_t most_samples = 1024;

using ValueCache = std::map<std::tuple<Type, int64_t, uint64_t>, Array>;

EquivalenceOptions with_new_keys() {
  return {.seed = fresh_seed(), .threads = available_cpus(), .seconds_for_a_witness = 2};
}

class ReferenceJudge final : public tune::Judge {
 public:
  ReferenceJudge(Workload workload, const std::optional<Workload>& original,
                 const Latitude& latitude, const SizeValues& sizes, ValueCache& cache)
      : open_(std::move(workload)),
        workload_(at_sizes(open_, sizes)),
        sizes_(sizes),
        latitude_(latitude) {
    for (const Tensor& tensor : workload_.tensors) {
      if (tensor.role == Role::Output) outputs_.push_back(&tensor);
      if (tensor.definition) continue;
      const uint64_t seed = seed_of({}, tensor.name);
      const std::tuple key(tensor.type, element_count(tensor.shape), seed);
      if (!cache.contains(key))
        cache.emplace(key, generate_values(tensor.type, tensor.shape, ValueStyle::Whole, seed));
      values_.emplace(tensor.name.str(), cache.at(key).reshaped(tensor.shape));
    }
    if (!original) return;
    const Equivalence same =
        verify_form(without_values(at_sizes(*original, sizes)), without_values(workload_),
                    Equivalence::Verdict::OverReals, with_new_keys());
    if (!same.holds()) straying_ = "over the reals, " + same.message;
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

  std::optional<tune::Failure> objection(const Kernel& kernel, const Program& program,
                                         const tune::Platform& platform) const override {
    const Equivalence found = verify_at_edges(kernel, program);
    if (found.holds()) return std::nullopt;
    if (found.verdict == Equivalence::Verdict::Different)
      return tune::Failure{tune::Failure::Kind::WrongValue, "verify", found.message};
    // Where not even the default can be verified, a winner loses nothing by it.
    const auto options =
        compile_options(platform.target, platform.cpu, CompileOptions::Goal::Kernel);
    if (!verify_at_edges(accepted(compile(open_, {}, options)).kernel, program).holds())
      return std::nullopt;
    return tune::Failure{tune::Failure::Kind::Refused, "verify", found.message};
  }

  const std::optional<std::string>& straying() const override { return straying_; }

 private:
  /// A record serves any values of the consts, and any sizes.
  Equivalence verify_at_edges(const Kernel& kernel, const Program& program) const {
    const Case tile = {.workload = without_values(open_)};
    EquivalenceOptions options = with_new_keys();
    for (const SizeValues& sizes : edge_sizes(open_, sizes_of(open_), tile_sizes(program),
                                              {.first = sizes_,
                                               .most_choices = 8,
                                               .most_iterations = 0x1p24,
                                               .seed = options.seed})) {
      options.sizes = sizes;
      if (Equivalence found = verify_kernel(tile, kernel, options); !found.holds()) return found;
    }
    return {};
  }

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

  Workload open_;
  Workload workload_;  ///< At the sizes that are timed.
  SizeValues sizes_;
  std::optional<std::string> straying_;
  Latitude latitude_;
  std::vector<const Tensor*> outputs_;
  Arrays values_;
};

}  // namespace

tune::JudgeFactory reference_judges(const Latitude& latitude, const SizeValues& sizes) {
  return [latitude, sizes, cache = std::make_shared<ValueCache>()](
             const Workload& workload, const std::optional<Workload>& original) {
    return std::make_shared<ReferenceJudge>(workload, original, latitude, sizes, *cache);
  };
}

}  // namespace tilesmith::oracle
