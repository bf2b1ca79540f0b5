#include "oracle/equivalence/equivalence.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <random>
#include <utility>

#include "lower/open_sizes.h"
#include "lower/walk.h"
#include "oracle/check/answers.h"
#include "oracle/equivalence/difference.h"
#include "oracle/equivalence/fingerprints.h"
#include "oracle/equivalence/restate.h"
#include "oracle/equivalence/witness.h"
#include "oracle/lanes/machine.h"
#include "oracle/lanes/numbers.h"
#include "oracle/lanes/plain.h"
#include "oracle/native/native.h"
#include "oracle/semantics/edge_sizes.h"
#include "oracle/semantics/scalar.h"
#include "support/machine/memory.h"

namespace tilesmith::oracle {
namespace {

using Judged = Equivalence::Verdict;

/// Beyond this many iterations, a thread and LLVM are worth their start.
constexpr int64_t many_iterations = 1 << 20;
/// About a minute's work.
constexpr double most_steps_to_pick_from = 0x1p32;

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
  for (const Tensor& tensor : workload.tensors) {
    if (steps_to_pick_from(tensor) > most_steps_to_pick_from)
      throw CannotFollow{"a scan in which data chooses among so many earlier steps"};
  }
  const LaneProgram program = lane_program(kernel, workload);
  double words = 0;
  for (const LaneProgram::Region& region : program.regions)
    words += static_cast<double>(region.bytes) / static_cast<double>(region.word_bytes);
  if (words > static_cast<double>(options.most_words)) throw CannotFollow{"so much memory"};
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
  // The kernel has a limit on its steps, and the plain loops take no more.
  if (!is_long) running.wait();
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
      workload, nullptr, suspects, kernel_on_numbers(workload, kernel, program, suspects, options),
      options.seconds_for_a_witness);
  if (!difference) return unexplained(suspects[0]);
  const auto& [witness, element, ours, theirs] = *difference;
  const Type type = element.output->type;
  return {.verdict = Judged::Different,
          .message = fmt::format("{} is {}, but should be {}", element.name(),
                                 to_string(theirs, type), to_string(ours, type)),
          .evidence = shown_by(tile, witness)};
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

static Equivalence verify_closed(const Case& tile, const Kernel& kernel,
                                 const EquivalenceOptions& options) try {
  return or_unknown([&] { return judge_kernel(tile, kernel, options); });
} catch (const Fault& fault) {
  // It goes astray on any input.
  return {
      .verdict = Judged::Different, .message = fault.message, .kind = fault.kind, .evidence = tile};
}

Equivalence verify_kernel(const Case& tile, const Kernel& kernel,
                          const EquivalenceOptions& options) {
  const Sizes open = sizes_of(tile.workload);
  if (open.empty()) return verify_closed(tile, kernel, options);
  for (const auto& [name, size] : open)
    invariant(options.sizes.contains(name), "a kernel is verified at a value of each size");
  Equivalence found =
      verify_closed(at_sizes(tile, options.sizes), at_sizes(kernel, options.sizes), options);
  if (!found.evidence) return found;
  // The fault may be in how the kernel handles its sizes, so the case keeps them open.
  Case& evidence = *found.evidence;
  const Workload closed = std::exchange(evidence.workload, tile.workload);
  for (Tensor& tensor : evidence.workload.tensors) tensor.values = closed[tensor.name].values;
  for (const auto& [name, size] : open) evidence.sizes[name] = options.sizes.at(name);
  return found;
}

}  // namespace tilesmith::oracle
