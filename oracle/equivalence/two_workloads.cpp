// Whether two workloads agree. Both run as plain loops.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "driver/inputs.h"
#include "ir/sizes.h"
#include "oracle/check/answers.h"
#include "oracle/equivalence/difference.h"
#include "oracle/equivalence/fingerprints.h"
#include "oracle/equivalence/integers_as_reals.h"
#include "oracle/equivalence/restate.h"
#include "oracle/lanes/plain.h"

namespace tilesmith::oracle {
namespace {

using Likeness = Equivalence::Verdict;

Arrays plain_words(const Workload& workload, const Fingerprints& algebra, int threads) {
  return run_plainly(
      workload, algebra, [&](const Tensor& given) { return algebra.words_for(given); }, threads);
}

void require_same_ports(const Workload& workload, const Workload& other) {
  const auto ports_of = [](const Workload& own) {
    std::set<std::string> ports;
    for (const Tensor& tensor : own.tensors) {
      if (tensor.role == Role::Let || (tensor.role == Role::Const && tensor.values)) continue;
      ports.insert(fmt::format("`{} {}: {}`", to_string(tensor.role), tensor.name.str(),
                               to_string(tensor.type, tensor.shape)));
    }
    return ports;
  };
  std::vector<std::string> unmatched;
  std::ranges::set_symmetric_difference(ports_of(workload), ports_of(other),
                                        std::back_inserter(unmatched));
  if (!unmatched.empty())
    throw InputError(fmt::format("only one of the two has {}", fmt::join(unmatched, ", ")));
}

/// The suspects are `workload`'s, and `first` is that or says the same.
std::vector<Suspect> compare_plainly(const Workload& workload, const Workload& first,
                                     const Workload& second, Likeness as,
                                     const EquivalenceOptions& options) {
  std::set<Type> given;
  for (const Tensor& tensor : workload.tensors) {
    if ((tensor.role == Role::Input || tensor.role == Role::Output) && is_float(tensor.type))
      given.insert(tensor.type);
  }
  const Fingerprints algebra = as == Likeness::OverReals
                                   ? Fingerprints::over_reals(options.seed, given)
                                   : Fingerprints(options.seed);
  return suspects_in(workload, plain_words(first, algebra, options.threads),
                     plain_words(second, algebra, options.threads));
}

/// The element becomes an output of its own, which is expected to have the other program's value.
Case expecting_theirs(const Workload& workload, const Difference& difference) {
  const auto& [witness, element, ours, theirs] = difference;
  const Tensor& output = *element.output;
  Case tile = shown_by({.workload = workload}, witness);
  Arena& arena = *workload.arena;
  std::vector<Expr> indices(output.shape.size());
  for (int64_t rest = element.offset, axis = std::ssize(indices); axis-- > 0;
       rest /= output.shape[axis])
    indices[axis] = arena.index(rest % output.shape[axis]);
  std::string name = "Witness";
  while (workload.find(name) != nullptr) name += '_';
  tile.workload.tensors.push_back(
      define(arena.tensor(name), Role::Output, {.value = output.at(arena, indices)}));

  Array value(output.type, {});
  if (const auto* range = std::get_if<Enclosure>(&theirs)) {
    value.set_float(0, range->has_numbers() ? range->low : NAN);
  } else {
    value.set_int(0, std::get<Integer>(theirs).value);
  }
  tile.expectations = {{.what = Expectation::Values{arena.tensor(name), value}}};
  return tile;
}

/// With its own values of the consts that list them.
Arrays inputs_of(const Workload& other, Arrays inputs) {
  for (const Tensor& tensor : other.tensors) {
    if (tensor.role == Role::Const && tensor.values)
      inputs.insert_or_assign(tensor.name.str(), *tensor.values);
  }
  return inputs;
}

/// Over the reals `0 * x` is 0, though `x` be a NaN, an infinity or a division by zero. So this
/// pins small inputs in `workload`, on which nothing overflows, and gives the elements that are
/// finite in just one.
std::vector<Suspect> finite_in_one(Workload& workload, const Workload& other, int threads) {
  Arrays inputs;
  for (Tensor& tensor : workload.tensors) {
    if (tensor.definition) continue;
    if (tensor.role == Role::Input || !tensor.values) {
      Array& values = tensor.values.emplace(
          generate_values(tensor.type, tensor.shape, ValueStyle::Real, seed_of({}, tensor.name)));
      for (int64_t i = 0; is_float(tensor.type) && i < values.size(); ++i)
        values.set_float(i, values.float_at(i) / 16);
    }
    inputs.emplace(tensor.name.str(), *tensor.values);
  }
  const auto finite_elements = [&](const Workload& own) {
    Arrays flags = plain_values(own, inputs_of(own, inputs), threads);
    for (auto& [name, values] : flags) {
      const Array words = new_words(values.size());
      for (int64_t i = 0; i < values.size(); ++i)
        words_in(words)[i] = std::isfinite(number_at(values, i)) ? 1 : 0;
      values = words;
    }
    return flags;
  };
  return suspects_in(workload, finite_elements(workload), finite_elements(other));
}

/// One may fix an order that the other leaves open. If both do, they round in different ways.
bool is_one_an_order_of_the_other(const Workload& workload, const Workload& other,
                                  const EquivalenceOptions& options) {
  return std::ranges::any_of(std::array{std::pair(&workload, &other), std::pair(&other, &workload)},
                             [&](const auto& pair) {
                               const std::optional<Workload> joined =
                                   with_joined_reductions(*pair.first);
                               return joined && compare_plainly(workload, in_normal_form(*joined),
                                                                in_normal_form(*pair.second),
                                                                Likeness::Equivalent, options)
                                                    .empty();
                             });
}

Equivalence judge_pair(Workload workload, const Workload& other,
                       const EquivalenceOptions& options) {
  if (are_written_alike(workload, other, options.seed)) return {};
  const Workload first = in_normal_form(workload);
  const Workload second = in_normal_form(other);
  const std::vector<Suspect> rounded =
      compare_plainly(workload, first, second, Likeness::Equivalent, options);
  if (rounded.empty() || is_one_an_order_of_the_other(workload, other, options)) return {};
  std::vector<Suspect> suspects =
      compare_plainly(workload, with_split_exponentials(first), with_split_exponentials(second),
                      Likeness::OverReals, options);
  if (suspects.empty()) suspects = finite_in_one(workload, other, options.threads);
  if (suspects.empty())
    return {Likeness::OverReals,
            "the arithmetic of " + rounded[0].name() + " is rearranged, and may round otherwise"};

  const Rival rival = [&](const Arrays& inputs) {
    return reference_results(other, inputs_of(other, inputs), suspects);
  };
  const auto difference =
      find_difference(workload, &other, suspects, rival, options.seconds_for_a_witness);
  if (!difference) return unexplained(suspects[0]);
  const Type type = difference->element.output->type;
  return {.verdict = Likeness::Different,
          .message =
              fmt::format("{} is {}, but in the other {}", difference->element.name(),
                          to_string(difference->ours, type), to_string(difference->theirs, type)),
          .evidence = expecting_theirs(workload, *difference)};
}

}  // namespace

Equivalence verify_same(const Workload& open, const Workload& open_other,
                        const EquivalenceOptions& options) {
  const Workload workload = at_sizes(open, options.sizes);
  const Workload other = at_sizes(open_other, options.sizes);
  require_same_ports(workload, other);
  return or_unknown([&] { return judge_pair(workload, other, options); });
}

Equivalence verify_form(const Workload& open, const Workload& open_form, Equivalence::Verdict best,
                        const EquivalenceOptions& options) {
  const Workload workload = at_sizes(open, options.sizes);
  const Workload form = at_sizes(open_form, options.sizes);
  require_same_ports(workload, form);
  return or_unknown([&]() -> Equivalence {
    if (are_written_alike(workload, form, options.seed)) return {};
    const auto restated = [&](const Workload& own) {
      return best == Likeness::OverReals ? with_split_exponentials(with_integers_as_reals(own))
                                         : own;
    };
    const std::vector<Suspect> suspects =
        compare_plainly(workload, restated(workload), restated(form), best, options);
    return suspects.empty()
               ? Equivalence{best}
               : Equivalence{Likeness::Unknown, suspects[0].name() + " has become another formula"};
  });
}

}  // namespace tilesmith::oracle
