#include "oracle/equivalence/witness.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "driver/inputs.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/scalar.h"
#include "support/seconds.h"

namespace tilesmith::oracle {
namespace {

/// The first round has mostly basic styles. All the seeds reach every style.
constexpr uint64_t seeds_a_round = 12;
constexpr uint64_t most_seeds = 84;

bool is_free(const Tensor& tensor) {
  return tensor.role == Role::Input || (tensor.role == Role::Const && !tensor.values);
}

Workload unpinned(Workload workload) {
  for (Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Input) tensor.values.reset();
  }
  return workload;
}

/// With the nearest value of its type.
void fill(const Array& array, int64_t first, int64_t end, Expr constant) {
  Array one(array.type(), {});
  const int64_t bits = converted(constant.type(), array.type(), constant.int_value());
  is_float(array.type()) ? one.set_float(0, as_float(bits)) : one.set_int(0, bits);
  for (int64_t i = first; i < end; ++i)
    std::ranges::copy(one.bytes(), array.bytes().begin() + (i * size_of(array.type())));
}

class WitnessSearch {
 public:
  WitnessSearch(const Workload& workload, const Experiment& experiment, double seconds)
      : given_{.workload = workload},
        tile_{.workload = unpinned(workload)},
        experiment_(experiment),
        seconds_(seconds) {}

  std::optional<Witness> run(std::span<const Expr> constants) {
    if (try_pinned() || try_seeds(0, seeds_a_round) || try_extremes(/*narrows=*/false) ||
        try_constants(constants) || try_extremes(/*narrows=*/true) ||
        try_seeds(seeds_a_round, most_seeds)) {
      return witness_;
    }
    return std::nullopt;
  }

 private:
  bool has_time() const { return in_seconds(std::chrono::steady_clock::now() - start_) < seconds_; }

  bool differs() {
    last_ = experiment_(witness_.inputs);
    return last_.differs;
  }

  bool try_pinned() {
    if (has_generated_inputs(given_)) return false;
    witness_.inputs = inputs_for(given_);
    return differs();
  }

  bool try_seeds(uint64_t first, uint64_t end) {
    for (tile_.seed = first; tile_.seed < end && (tile_.seed == 0 || has_time()); ++*tile_.seed) {
      witness_ = {inputs_for(tile_, seeded_style(tile_)), tile_.seed};
      if (differs()) return true;
    }
    return false;
  }

  /// Sets all their elements to `usual`.
  std::vector<Array> free_arrays(double usual) {
    witness_.seed.reset();
    usual_ = arena_.floating(Type::F64, usual);
    std::vector<Array> arrays;
    for (const Tensor& tensor : tile_.workload.tensors) {
      if (is_free(tensor)) arrays.push_back(witness_.inputs.at(tensor.name.str()));
    }
    for (const Array& values : arrays) fill(values, 0, values.size(), usual_);
    return arrays;
  }

  bool try_constants(std::span<const Expr> constants) {
    std::vector<Expr> tried;
    for (const double special : {double{NAN}, infinity, -infinity, 0.0})
      tried.push_back(arena_.floating(Type::F64, special));
    for (const Expr constant : constants) {
      const Type type = constant.type();
      const double value = constant.float_value();
      if (is_float(type) && !std::isfinite(value)) continue;
      for (const int step : {0, 1, -1}) {
        tried.push_back(
            is_float(type)
                ? arena_.floating(type, value + (step * spacing(type, value)))
                : arena_.integer(type, static_cast<int64_t>(
                                           static_cast<uint64_t>(constant.int_value()) + step)));
      }
    }
    const std::vector<Array> arrays = free_arrays(1);
    return std::ranges::any_of(tried, [&](Expr constant) {
      return std::ranges::any_of(arrays, [&](const Array& values) {
        return try_part(values, 0, values.size(), constant, nullptr);
      });
    });
  }

  /// A long sum of these is still finite, and a narrower type would round them.
  static double huge(Type type) {
    return std::ldexp(4.0 / 3, type == Type::F16 ? 14 : type == Type::F64 ? 900 : 100);
  }

  bool try_extremes(bool narrows) {
    // The usual value, and the sign of the extreme. A bool has only the last two to tell apart.
    for (const auto& [usual, sign] :
         {std::pair(1, 1), std::pair(1, -1), std::pair(1, 0), std::pair(0, 1)}) {
      if (!has_time()) return false;
      const std::vector<Array> arrays = free_arrays(usual);
      if (differs()) return true;
      const Observation plain = last_;
      for (const Array& values : arrays) {
        if (try_part(values, 0, values.size(),
                     arena_.floating(Type::F64, sign * huge(values.type())),
                     narrows ? &plain : nullptr))
          return true;
      }
    }
    return false;
  }

  /// A term of a `maximum` shows only where it wins alone. A part that moves neither program from
  /// its `plain` result is not looked into.
  bool try_part(const Array& values, int64_t first, int64_t end, Expr constant,
                const Observation* plain) {
    if (!has_time()) return false;
    fill(values, first, end, constant);
    if (differs()) return true;
    fill(values, first, end, usual_);
    if (plain == nullptr || end - first < 2 || last_.results == plain->results) return false;
    const int64_t middle = first + ((end - first) / 2);
    return try_part(values, middle, end, constant, plain) ||
           try_part(values, first, middle, constant, plain);
  }

  Case given_;
  Case tile_;  ///< With no input pinned.
  const Experiment& experiment_;
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Arena arena_;
  Expr usual_;
  Witness witness_;
  Observation last_;
};

}  // namespace

std::optional<Witness> find_witness(const Workload& workload, std::span<const Expr> constants,
                                    const Experiment& experiment, double seconds) {
  return WitnessSearch(workload, experiment, seconds).run(constants);
}

Case shown_by(Case tile, const Witness& witness) {
  // More, with all their digits, could pass the limit on a file's size.
  constexpr int64_t most_listed = 1 << 21;
  int64_t elements = 0;
  for (const auto& [name, values] : witness.inputs) elements += values.size();
  tile.workload = unpinned(std::move(tile.workload));
  tile.seed = witness.seed;
  tile.expectations.clear();
  for (Tensor& tensor : tile.workload.tensors) {
    if (is_free(tensor) && (elements <= most_listed || !witness.seed))
      tensor.values = witness.inputs.at(tensor.name.str());
  }
  return tile;
}

}  // namespace tilesmith::oracle
