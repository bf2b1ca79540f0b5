#include "oracle/equivalence/difference.h"

#include <set>

#include "ir/traverse.h"
#include "oracle/interpret/execution.h"
#include "oracle/lanes/algebra.h"
#include "oracle/semantics/reference.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

/// A witness is sought for so many of the elements whose fingerprints differ.
constexpr size_t most_suspects = 4;
/// In iterations of the reference: a few seconds. One element of a deep network is nearly all of
/// its work.
constexpr int64_t most_work_for_suspects = int64_t{1} << 27;

void add_constants(Expr root, std::set<Expr>& constants) {
  for_each_node(root, [&](Expr e) {
    if (e.is_const() && e.type() != Type::Index && e.type() != Type::Bool) constants.insert(e);
  });
}

void add_constants(const Workload& workload, std::set<Expr>& constants) {
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.definition) add_constants(tensor.definition->value, constants);
  }
}

bool are_apart(const Expected& first, const Expected& second) {
  if (const auto* a = std::get_if<Integer>(&first)) {
    const auto& b = std::get<Integer>(second);
    return a->decided && b.decided && a->value != b.value;
  }
  const auto& a = std::get<Enclosure>(first);
  const auto& b = std::get<Enclosure>(second);
  return !(a.nan && b.nan) &&
         (!a.has_numbers() || !b.has_numbers() || a.high < b.low || b.high < a.low);
}

uint64_t hash_of(const Expected& expected) {
  if (const auto* whole = std::get_if<Integer>(&expected)) return whole->value;
  const auto& range = std::get<Enclosure>(expected);
  return mix(std::bit_cast<uint64_t>(range.low), std::bit_cast<uint64_t>(range.high));
}

}  // namespace

std::string Suspect::name() const {
  return element_name(output->name, output->shape, offset);
}

std::vector<Suspect> suspects_in(const Workload& workload, const Arrays& a, const Arrays& b) {
  std::vector<Suspect> all;
  for (const Tensor& output : workload.tensors) {
    if (output.role != Role::Output) continue;
    const std::span<const Word> ours = words_in(a.at(output.name.str()));
    const std::span<const Word> theirs = words_in(b.at(output.name.str()));
    for (size_t offset = 0; offset < ours.size(); ++offset) {
      if (ours[offset] != theirs[offset]) all.push_back({&output, static_cast<int64_t>(offset)});
    }
  }
  if (all.size() <= most_suspects) return all;
  std::vector<Suspect> some;
  some.reserve(most_suspects);
  for (size_t i = 0; i < most_suspects; ++i)
    some.push_back(all[i * (all.size() - 1) / (most_suspects - 1)]);
  return some;
}

Equivalence unexplained(const Suspect& suspect) {
  return {Equivalence::Verdict::Unknown,
          suspect.name() +
              " is computed by another formula, but no input was found on which it differs"};
}

Equivalence or_unknown(const std::function<Equivalence()>& decide) try {
  return decide();
} catch (const CannotFollow& obstacle) {
  return {.verdict = Equivalence::Verdict::Unknown,
          .message = "fingerprints cannot follow " + obstacle.what,
          .is_followed = false};
}

std::vector<Expected> reference_results(const Workload& workload, const Arrays& inputs,
                                        std::span<const Suspect> suspects) {
  Reference reference(workload, inputs);
  std::vector<Expected> results;
  for (const Suspect& suspect : suspects) {
    const auto result = reference.element(workload.find(suspect.output->name.str())->name,
                                          suspect.offset, most_work_for_suspects);
    if (!result)
      throw CannotFollow{"up " + suspect.name() +
                         ", which is another formula, but too much work to try inputs on"};
    results.push_back(*result);
  }
  return results;
}

std::optional<Difference> find_difference(const Workload& workload, const Workload* other,
                                          std::span<const Suspect> suspects, const Rival& rival,
                                          double seconds) {
  Difference difference;
  const Experiment experiment = [&](const Arrays& inputs) {
    const std::vector<Expected> ours = reference_results(workload, inputs, suspects);
    const std::vector<Expected> theirs = rival(inputs);
    Observation observation = {.results = mix(hash_of(ours[0]), hash_of(theirs[0]))};
    for (size_t i = 0; i < suspects.size() && !observation.differs; ++i) {
      difference = {{}, suspects[i], ours[i], theirs[i]};
      observation.differs = are_apart(ours[i], theirs[i]);
    }
    return observation;
  };
  std::set<Expr> constants;
  add_constants(workload, constants);
  if (other != nullptr) add_constants(*other, constants);
  const auto witness = seconds > 0
                           ? find_witness(workload, std::vector(constants.begin(), constants.end()),
                                          experiment, seconds)
                           : std::nullopt;
  if (!witness) return std::nullopt;
  difference.witness = *witness;
  return difference;
}

}  // namespace tilesmith::oracle
