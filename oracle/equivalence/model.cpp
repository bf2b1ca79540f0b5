#include "oracle/equivalence/model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "graph/dependencies.h"
#include "ir/sizes.h"
#include "oracle/check/answers.h"
#include "oracle/equivalence/plan.h"
#include "oracle/equivalence/restate.h"
#include "oracle/lanes/algebra.h"
#include "oracle/lanes/plain.h"
#include "support/text/encoding.h"

namespace tilesmith::oracle {
namespace {

using Standing = Equivalence::Verdict;

/// In an arena of its own. A tensor that `names` lacks gets one that is not among them.
Workload with_names(const Workload& workload, std::map<TensorName, std::string> names) {
  std::set<std::string> taken;
  for (const auto& [old, name] : names) taken.insert(name);
  Workload result;
  const auto renamed = [&](TensorName old) { return result.arena->tensor(names.at(old)); };
  for (const Tensor& tensor : workload.tensors) {
    if (const auto [own, is_new] = names.emplace(tensor.name, tensor.name.str()); is_new) {
      while (!taken.insert(own->second).second) own->second += '_';
    }
    Tensor& copy = result.tensors.emplace_back(Tensor{.name = renamed(tensor.name),
                                                      .role = tensor.role,
                                                      .type = tensor.type,
                                                      .shape = tensor.shape,
                                                      .values = tensor.values});
    if (tensor.definition) copy.definition = copied(*tensor.definition, *result.arena, renamed);
  }
  return result;
}

/// For a rewritten task, its plain form under the names of its own parameters.
Workload meaning_of(std::span<const Task> tasks, size_t place) {
  if (!tasks[place].is_rewritten) return tasks[place].workload;
  const Workload& plain = tasks[place + 2].workload;
  const std::vector<const Tensor*> own = interface_of(tasks[place].workload);
  std::map<TensorName, std::string> names;
  for (size_t i = 0; const Tensor* parameter : interface_of(plain))
    names.emplace(parameter->name, own.at(i++)->name.str());
  return with_names(plain, std::move(names));
}

Equivalence verify_task(const Task& task, const Workload& meaning, const Module& module,
                        const EquivalenceOptions& options) {
  Equivalence kernel = verify_kernel(
      {.target = module.kernel.target, .workload = task.workload, .trace = module.schedule.trace()},
      module.kernel, options);
  if (!task.is_rewritten || !kernel.holds()) return kernel;
  Equivalence form = verify_form(meaning, task.workload, Standing::OverReals, options);
  form.message = form.holds() ? "Winograd's form" : "in Winograd's form, " + form.message;
  return form;
}

/// Makes consts of the lets that were folded, once their values are found to be permitted ones.
std::expected<Workload, std::string> with_folded(Workload model,
                                                 const std::map<TensorName, Array>& folded,
                                                 int threads) {
  Workload constants = model;
  Arrays given;
  for (Tensor& tensor : constants.tensors) {
    if (tensor.definition) tensor.role = folded.contains(tensor.name) ? Role::Output : Role::Let;
    if (tensor.values) given.emplace(tensor.name.str(), *tensor.values);
  }
  constants = without_dead_tensors(std::move(constants));
  std::erase_if(constants.tensors, [](const Tensor& tensor) { return tensor.role == Role::Input; });
  const Arrays plain = plain_values(constants, given, threads);
  Reference reference(constants, given);
  for (Tensor& tensor : model.tensors) {
    if (!folded.contains(tensor.name)) continue;
    const Array& values = folded.at(tensor.name);
    const size_t width = size_of(tensor.type);
    const std::byte* expected = plain.at(tensor.name.str()).bytes().data();
    for (int64_t offset = 0; offset < values.size(); ++offset) {
      if (std::ranges::equal(values.bytes().subspan(offset * width, width),
                             std::span(expected + (offset * width), width)))
        continue;
      if (!allows(*reference.element(tensor.name, offset), values, offset))
        return std::unexpected(element_name(tensor.name, tensor.shape, offset) +
                               " is folded to a value that it cannot have");
    }
    tensor = {.name = tensor.name,
              .role = Role::Const,
              .type = tensor.type,
              .shape = tensor.shape,
              .values = values};
  }
  return without_dead_tensors(std::move(model));
}

}  // namespace

void ModelHistory::after_pass(const GraphPass& pass, const Workload& model) {
  if (pass.changes_rounding) forms_.push_back({pass.name, model});
  std::set<TensorName> lets;
  for (const Tensor& tensor : forms_.back().workload.tensors) {
    if (tensor.definition) lets.insert(tensor.name);
  }
  for (const Tensor& tensor : model.tensors) {
    if (tensor.role == Role::Const && lets.contains(tensor.name))
      folded_.emplace(tensor.name, *tensor.values);
  }
}

std::vector<Equivalence> verify_tasks(std::span<const Task> tasks, std::span<const Module> modules,
                                      const EquivalenceOptions& options,
                                      const std::function<void(size_t)>& on_task) {
  std::vector<Workload> meanings;
  // An arena serves one thread at a time.
  std::map<const Arena*, std::vector<size_t>> by_arena;
  for (size_t place = 0; place < tasks.size(); ++place) {
    meanings.push_back(meaning_of(tasks, place));
    by_arena[tasks[place].workload.arena.get()].push_back(place);
  }
  std::vector<std::vector<size_t>> waiting;
  waiting.reserve(by_arena.size());
  for (auto& [arena, places] : by_arena) waiting.push_back(std::move(places));
  std::ranges::sort(waiting, {},
                    [&](const auto& places) { return iteration_count(tasks[places[0]].workload); });

  const int workers = std::clamp(static_cast<int>(waiting.size()), 1, options.threads);
  EquivalenceOptions each = options;
  each.threads /= workers;
  std::vector<Equivalence> verdicts(tasks.size());
  std::mutex lock;
  size_t done = 0;
  const auto work = [&] {
    for (std::unique_lock held(lock); !waiting.empty();) {
      const std::vector<size_t> places = std::move(waiting.back());
      waiting.pop_back();
      if (on_task) on_task(done);
      held.unlock();
      for (const size_t place : places)
        verdicts[place] = verify_task(tasks[place], meanings[place], modules[place], each);
      held.lock();
      done += places.size();
    }
  };
  std::vector<std::future<void>> others;
  for (int worker = 1; worker < workers; ++worker)
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  return verdicts;
}

Equivalence verify_between(const ModelHistory& history, const Model& model, const Partition& parts,
                           std::span<const Module> modules, const Plan& plan,
                           const EquivalenceOptions& options) try {
  Equivalence result;
  const std::vector<ModelHistory::Form>& forms = history.forms();
  for (size_t i = 1; i < forms.size(); ++i) {
    Equivalence step =
        verify_form(forms[i - 1].workload, forms[i].workload, Standing::OverReals, options);
    step.message = step.holds() ? std::string(forms[i].pass)
                                : fmt::format("after {}, {}", forms[i].pass, step.message);
    if (!step.holds()) return step;
    if (step.verdict == Standing::OverReals) result = step;
  }

  std::vector<PlannedTask> tasks;
  tasks.reserve(parts.tasks.size());
  for (size_t place = 0; place < parts.tasks.size(); ++place)
    tasks.push_back(
        {&modules[place].kernel, at_sizes(meaning_of(parts.tasks, place), options.sizes)});
  const auto meant = with_folded(at_sizes(forms.back().workload, options.sizes), history.folded(),
                                 options.threads);
  const auto guarded =
      workload_of(plan, model, options.sizes, parts.calls, tasks, /*guards_say=*/true);
  const auto unguarded =
      workload_of(plan, model, options.sizes, parts.calls, tasks, /*guards_say=*/false);
  for (const auto* reading : {&meant, &guarded, &unguarded}) {
    if (!*reading) return {Standing::Unknown, reading->error()};
  }
  for (const Workload* other : {&*meant, &*unguarded}) {
    if (Equivalence same = verify_form(*other, *guarded, Standing::Equivalent, options);
        !same.holds())
      return same;
  }
  return result;
} catch (const InputError& ports) {
  return {Standing::Unknown, fmt::format("of the model and its plan, {}", ports.what())};
} catch (const CannotFollow& obstacle) {
  return {.verdict = Standing::Unknown,
          .message = "the plain loops cannot follow " + obstacle.what,
          .is_followed = false};
}

std::array<Workload, 2> side_by_side(const Model& model, const Model& other) {
  const std::array both = {&model, &other};
  std::array<std::set<std::string>, 2> declarations;
  std::array<std::map<TensorName, std::string>, 2> names;
  for (const auto& [role, ports] :
       {std::pair(Role::Input, &Model::inputs), std::pair(Role::Output, &Model::outputs)}) {
    std::map<std::string, std::string> first_names;
    for (size_t side = 0; side < 2; ++side) {
      for (std::set<std::string> seen; const auto& [name, tensor] : both[side]->*ports) {
        const Tensor& own = both[side]->workload[tensor];
        declarations[side].insert(fmt::format("the {} \"{}\": {}", to_string(role), printable(name),
                                              to_string(own.type, own.shape)));
        if (seen.insert(name).second)
          names[side].emplace(tensor, first_names.emplace(name, tensor.str()).first->second);
      }
    }
  }
  std::vector<std::string> unmatched;
  std::ranges::set_symmetric_difference(declarations[0], declarations[1],
                                        std::back_inserter(unmatched));
  if (!unmatched.empty())
    throw InputError(fmt::format("only one of the two has {}", fmt::join(unmatched, ", ")));

  std::array<Workload, 2> workloads;
  for (size_t side = 0; side < 2; ++side) {
    Workload own = both[side]->workload;
    for (Tensor& tensor : own.tensors) {
      if (tensor.definition && !names[side].contains(tensor.name)) tensor.role = Role::Let;
    }
    workloads[side] = with_names(without_dead_tensors(std::move(own)), names[side]);
  }
  return workloads;
}

}  // namespace tilesmith::oracle
