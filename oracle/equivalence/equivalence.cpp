#include "oracle/equivalence/equivalence.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <set>

#include <random>
#include "driver/inputs.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "oracle/check/answers.h"
#include "oracle/equivalence/fingerprints.h"
#include "oracle/equivalence/restate.h"
#include "oracle/equivalence/witness.h"
#include "oracle/lanes/machine.h"
#include "oracle/lanes/numbers.h"
#include "oracle/lanes/plain.h"
#include "oracle/native/native.h"
#include "oracle/semantics/scalar.h"
#include "support/machine/memory.h"

namespace tilesmith::oracle {
namespace {

using Judged = Equivalence::Verdict;

/// Beyond this many iterations, a thread and LLVM are worth their start.
constexpr int64_t many_iterations = 1 << 20;
/// A witness is sought for so many of the elements whose fingerprints differ.
constexpr size_t most_suspects = 4;

struct Suspect {
  const Tensor* output;
  int64_t offset;

  std::string name() const { return element_name(output->name, output->shape, offset); }
};

/// Some of the elements whose words differ, with the first and the last.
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
  for (size_t i = 0; i < most_suspects; ++i)
    some.push_back(all[i * (all.size() - 1) / (most_suspects - 1)]);
  return some;
}

Arrays plain_words(const Workload& workload, const Fingerprints& algebra, int threads) {
  return run_plainly(
      workload, algebra, [&](const Tensor& given) { return algebra.words_for(given); }, threads);
}

Equivalence unexplained(const Suspect& suspect) {
  return {Judged::Unknown,
          suspect.name() +
              " is computed by another formula, but no input was found on which it differs"};
}

Equivalence or_unknown(const std::function<Equivalence()>& decide) try {
  return decide();
} catch (const CannotFollow& obstacle) {
  return {.verdict = Judged::Unknown,
          .message = "fingerprints cannot follow " + obstacle.what,
          .is_followed = false};
}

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

/// An element, as the workload and the other program have it.
struct Difference {
  Witness witness;
  Suspect element;
  Expected ours;
  Expected theirs;
};

/// Gives the other program's results for the suspects.
using Rival = std::function<std::vector<Expected>(const Arrays& inputs)>;

std::optional<Difference> find_difference(const Workload& workload,
                                          std::span<const Suspect> suspects, const Rival& rival,
                                          std::set<Expr> constants, double seconds) {
  Difference difference;
  const Experiment experiment = [&](const Arrays& inputs) {
    Reference reference(workload, inputs);
    const std::vector<Expected> theirs = rival(inputs);
    Observation observation;
    for (size_t i = 0; i < suspects.size() && !observation.differs; ++i) {
      const Expected ours = *reference.element(suspects[i].output->name, suspects[i].offset);
      difference = {{}, suspects[i], ours, theirs[i]};
      observation.differs = are_apart(ours, theirs[i]);
      if (i == 0) observation.results = mix(hash_of(ours), hash_of(theirs[i]));
    }
    return observation;
  };
  add_constants(workload, constants);
  const auto witness =
      find_witness(workload, std::vector(constants.begin(), constants.end()), experiment, seconds);
  if (!witness) return std::nullopt;
  difference.witness = *witness;
  return difference;
}

/// The workload with the lets inlined that the kernel has no buffer for, nor a cache of.
Workload stored_alike(const Workload& workload, const Kernel& kernel) {
  std::set<std::string> stored;
  for (const Block* block : {&kernel.setup, &kernel.body}) {
    for_each_statement(*block, [&](const Statement& statement) {
      if (const auto* store = std::get_if<Store>(&statement))
        stored.insert(store->tensor.str().substr(0, store->tensor.str().find('.')));
    });
  }
  return with_inlined(workload,
                      [&](const Tensor& let) { return !stored.contains(let.name.str()); });
}

/// Addresses do not depend on data, so a kernel that has run on fingerprints is safe to run
/// natively.
Rival kernel_on_numbers(const Workload& workload, const Kernel& kernel, const LaneProgram& program,
                        std::span<const Suspect> suspects, const EquivalenceOptions& options) {
  std::optional<CompiledKernel> code;
  if (!kernel.target.is_gpu() && iteration_count(workload) > many_iterations)
    code.emplace(kernel, CodeOptions());
  return [&, code, suspects](const Arrays& inputs) {
    ThreadPool pool(1);
    Arrays words;
    for (const auto& [name, values] : code ? Arrays() : inputs)
      words.emplace(name, Numbers().words_of(values));
    const Execution execution = code ? run_native(*code, inputs, pool)
                                     : execute(program, Numbers(), words, options.most_steps);
    if (execution.fault)
      throw CannotFollow{"a kernel in which, on some data, " + execution.fault->message};
    std::vector<Expected> results;
    for (const auto& [output, offset] : suspects) {
      const Array& all = execution.outputs.at(output->name.str());
      if (!is_float(output->type)) {
        results.emplace_back(Integer{wrapped(output->type, all.int_at(offset))});
      } else {
        results.emplace_back(
            Enclosure::of(code ? all.float_at(offset) : as_float(all.int_at(offset))));
      }
    }
    return results;
  };
}

Equivalence judge_kernel(const Case& tile, const Kernel& kernel,
                         const EquivalenceOptions& options) {
  const Workload& workload = tile.workload;
  const LaneProgram program = lane_program(kernel);
  double words = 0;
  for (const LaneProgram::Region& region : program.regions)
    words += static_cast<double>(region.bytes) / static_cast<double>(region.word_bytes);
  // Each may have two marks beside it, and the plain loops need their own.
  if (words > many_iterations) require_memory(4 * sizeof(Word) * words, "its fingerprints");
  const Fingerprints algebra(options.seed);
  Arrays inputs;
  for (const Tensor& tensor : workload.tensors) {
    if (!tensor.definition) inputs.emplace(tensor.name.str(), algebra.words_for(tensor));
  }
  const auto plainly = [&](const Workload& form) {
    return run_plainly(
        form, algebra, [&](const Tensor& given) { return inputs.at(given.name.str()); },
        std::max(options.threads - 1, 1));
  };
  const bool is_long = options.threads > 1 && iteration_count(workload) > many_iterations;
  auto running = std::async(is_long ? std::launch::async : std::launch::deferred,
                            [&] { return execute(program, algebra, inputs, options.most_steps); });
  const Arrays wanted = plainly(stored_alike(workload, kernel));
  const Execution execution = running.get();
  if (execution.fault) throw Fault(*execution.fault);
  for (const auto& [name, own] : wanted) {
    if (!execution.outputs.contains(name) || execution.outputs.at(name).size() != own.size())
      throw Fault{Finding::Kind::UnwrittenOutput,
                  "there is no output " + name + " of the workload's size"};
  }
  const std::vector<Suspect> suspects = suspects_in(workload, wanted, execution.outputs);
  if (suspects.empty() || suspects_in(workload, plainly(workload), execution.outputs).empty())
    return {};
  if (options.seconds_for_a_witness == 0) return unexplained(suspects[0]);

  const auto difference = find_difference(
      workload, suspects, kernel_on_numbers(workload, kernel, program, suspects, options), {},
      options.seconds_for_a_witness);
  if (!difference) return unexplained(suspects[0]);
  const auto& [witness, element, ours, theirs] = *difference;
  const Type type = element.output->type;
  return {.verdict = Judged::Different,
          .message = fmt::format("{} is {}, but should be {}", element.name(),
                                 to_string(theirs, type), to_string(ours, type)),
          .evidence = shown_by(tile, witness)};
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
                                     const Workload& second, Judged as,
                                     const EquivalenceOptions& options) {
  int finest = 0;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role != Role::Let && is_float(tensor.type))
      finest = std::max(finest, precision(tensor.type));
  }
  const Fingerprints algebra = as == Judged::OverReals
                                   ? Fingerprints::over_reals(options.seed, finest)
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

Equivalence judge_pair(const Workload& workload, const Workload& other,
                       const EquivalenceOptions& options) {
  if (are_written_alike(workload, other, options.seed)) return {};
  const Workload first = in_normal_form(workload);
  const Workload second = in_normal_form(other);
  const std::vector<Suspect> rounded =
      compare_plainly(workload, first, second, Judged::Equivalent, options);
  if (rounded.empty()) return {};
  const std::vector<Suspect> suspects =
      compare_plainly(workload, with_split_exponentials(first), with_split_exponentials(second),
                      Judged::OverReals, options);
  if (suspects.empty())
    return {Judged::OverReals,
            "the arithmetic of " + rounded[0].name() + " is rearranged, and may round otherwise"};
  if (options.seconds_for_a_witness == 0) return unexplained(suspects[0]);

  const Rival rival = [&](Arrays inputs) {
    // Each has its own values of the consts that list them.
    for (const Tensor& tensor : other.tensors) {
      if (tensor.role == Role::Const && tensor.values)
        inputs.insert_or_assign(tensor.name.str(), *tensor.values);
    }
    Reference reference(other, inputs);
    std::vector<Expected> results;
    for (const auto& [output, offset] : suspects)
      results.push_back(*reference.element(other.find(output->name.str())->name, offset));
    return results;
  };
  std::set<Expr> constants;
  add_constants(other, constants);
  const auto difference =
      find_difference(workload, suspects, rival, constants, options.seconds_for_a_witness);
  if (!difference) return unexplained(suspects[0]);
  const Type type = difference->element.output->type;
  return {.verdict = Judged::Different,
          .message =
              fmt::format("{} is {}, but in the other {}", difference->element.name(),
                          to_string(difference->ours, type), to_string(difference->theirs, type)),
          .evidence = expecting_theirs(workload, *difference)};
}

}  // namespace

std::string_view to_string(Equivalence::Verdict verdict) {
  return std::array{"equivalent", "equivalent-over-reals", "unknown",
                    "different"}[static_cast<size_t>(verdict)];
}

uint64_t fresh_seed() {
  std::random_device entropy;
  return mix(entropy(), entropy());
}

Equivalence verify_kernel(const Case& tile, const Kernel& kernel,
                          const EquivalenceOptions& options) try {
  return or_unknown([&] { return judge_kernel(tile, kernel, options); });
} catch (const Fault& fault) {
  // It goes astray on any input.
  return {
      .verdict = Judged::Different, .message = fault.message, .kind = fault.kind, .evidence = tile};
}

Equivalence verify_same(const Workload& workload, const Workload& other,
                        const EquivalenceOptions& options) {
  require_same_ports(workload, other);
  return or_unknown([&] { return judge_pair(workload, other, options); });
}

Equivalence verify_form(const Workload& workload, const Workload& form, Equivalence::Verdict best,
                        const EquivalenceOptions& options) {
  require_same_ports(workload, form);
  return or_unknown([&]() -> Equivalence {
    if (are_written_alike(workload, form, options.seed)) return {};
    const std::vector<Suspect> suspects = compare_plainly(workload, workload, form, best, options);
    return suspects.empty()
               ? Equivalence{best}
               : Equivalence{Judged::Unknown, suspects[0].name() + " has become another formula"};
  });
}

}  // namespace tilesmith::oracle
