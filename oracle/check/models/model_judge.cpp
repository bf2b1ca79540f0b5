#include "oracle/check/models/model_judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/model_inputs.h"
#include "ir/sizes.h"
#include "oracle/check/compilation.h"
#include "support/text/encoding.h"

namespace tilesmith::oracle {
namespace {

/// The reference runs once on a model, and alone, so it can take on more than for a `.tile` file.
constexpr int64_t model_allowance = 8;

Integer farthest_in(const Answers& answers, const IndexCheck& check) {
  return std::get<Integer>(answers.at(check.farthest, 0));
}

/// Elements of different shapes are different elements.
std::string doubt_key(const std::string& output, const Array& values) {
  return to_string(values.type(), values.shape()) + output;
}

}  // namespace

ModelJudge::ModelJudge(const Model& imported, const Model& reference, bool has_winograd,
                       const CheckOptions& options, Verdict& verdict)
    : imported_(imported),
      reference_(reference),
      has_winograd_(has_winograd),
      options_(options),
      verdict_(verdict) {}

std::string ModelJudge::doubts() const {
  if (const int64_t count = doubts_.count(); count > 0) {
    return fmt::format(
        "on every data set, rounding alone could move {} of its elements too far to tell", count);
  }
  return undecided_path_.empty() || has_judged_ ? "" : undecided_path_;
}

void ModelJudge::expect(const DataSet& set, Latitude latitude, Expectation& expected) {
  auto& [path, answers] = expected;
  latitude.adds_in_blocks = true;
  const int64_t limit = std::min(options_.iteration_limit, INT64_MAX / (2 * model_allowance));
  path = path_of(reference_, set.inputs, has_winograd_ ? 0 : limit * model_allowance, latitude);
  const SizeValues sizes = sizes_from(reference_, set.inputs);
  verdict_.iterations =
      std::max(verdict_.iterations, depends_on_data(reference_)
                                        ? path.iterations
                                        : iteration_count(at_sizes(reference_.workload, sizes)));
  const std::string where = tilesmith::to_string(with_labels(reference_, sizes));
  if (!where.empty() && std::ranges::count(verdict_.sizes, where) == 0)
    verdict_.sizes.push_back(where);
  if (path.end == ModelPath::End::Undecided) verdict_.skip("reference", path.reason);
  if (path.end > ModelPath::End::Refused) return;
  verdict_.ran("reference");
  if (path.end == ModelPath::End::Refused) return;
  answers.emplace(path.model.workload, path.values, INT64_MAX, Shape(), latitude);
  verdict_.compared += answers->tally();
}

void ModelJudge::judge(const DataSet& set, std::string_view oracle, const ModelResult& result,
                       Latitude latitude) {
  using enum ModelPath::End;
  Expectation expected;
  verdict_.finding = attempt("reference", options_, [&] { expect(set, latitude, expected); });
  if (verdict_.finding) return;
  verdict_.ran(oracle);
  const ModelPath::End end = expected.path.end;
  const bool has_witness = set.outputs && set.origin == Origin::Runtime;
  if (end == Undecided) {
    // Another runtime may have gone another way, so a difference from it shows nothing.
    const Doubts before = doubts_;
    if (result && has_witness) compare_with(set, *result, expected);
    if (result && has_witness && !verdict_.finding) {
      has_judged_ = true;
      return;
    }
    const std::string differs = !has_witness ? "" : ", and the stored outputs differ";
    undecided_path_ = fmt::format("{}: {}{}", set.name, expected.path.reason, differs);
    if (has_witness && options_.insists) verdict_.undecided = undecided_path_;
    verdict_.finding.reset();
    doubts_ = before;
    return;
  }
  has_judged_ = true;
  if (!result) return judge_refusal(set, result.error(), expected);
  if (end == Refused) {
    return report(
        {Finding::Kind::WrongValue, "the run ended with no error, though " + expected.path.reason},
        untraced);
  }
  if (expected.answers) judge_outputs(set, *result, expected);
  if (set.outputs && !verdict_.finding) compare_with(set, *result, expected);

  const bool needs_one =
      set.is_balanced && (!expected.answers || (options_.insists && doubts_.count() > 0));
  if (!verdict_.finding && !has_witness && needs_one) compare_with_unfused(set, *result, expected);
}

void ModelJudge::compare_with_unfused(const DataSet& set, const Arrays& outputs,
                                      const Expectation& expected) {
  if (!unfused_) unfused_.emplace(imported_, optional_passes());
  try {
    compare_with({set.name, set.inputs, unfused_->run(set.inputs), Origin::Unfused}, outputs,
                 expected);
  } catch (const InputError& error) {
    report({Finding::Kind::WrongValue,
            fmt::format("only the unfused model ends with an error: {}", error.what())},
           untraced);
  }
}

void ModelJudge::judge_refusal(const DataSet& set, const std::string& message,
                               const Expectation& expected) {
  const auto& [path, answers] = expected;
  const auto may_fail = [&](const IndexCheck& check) {
    const Integer farthest = farthest_in(*answers, check);
    return !farthest.decided || !check.range.holds(farthest.value);
  };
  const Fault fault = {Finding::Kind::WrongValue, "the run ended with an error: " + message};
  if (answers && std::ranges::none_of(path.model.index_checks, may_fail))
    return report(fault, untraced);
  if (set.outputs && set.origin == Origin::Runtime)
    report(fault, path.end == ModelPath::End::TooLong ? untraced : "import");
}

void ModelJudge::judge_outputs(const DataSet& set, const Arrays& outputs,
                               const Expectation& expected) {
  const Answers& answers = *expected.answers;
  for (const IndexCheck& check : expected.path.model.index_checks) {
    const Integer farthest = farthest_in(answers, check);
    if (!farthest.decided || check.range.holds(farthest.value)) continue;
    return report({Finding::Kind::WrongValue,
                   "the run ended with no error, though " + check.range.complaint(farthest.value)},
                  untraced);
  }
  for (const auto& [name, tensor] : expected.path.model.outputs) {
    const auto& output = *std::ranges::find(answers.outputs(), tensor,
                                            [](const auto& each) { return each.tensor->name; });
    const Array& actual = outputs.at(name);
    if (actual.shape() != output.tensor->shape) {
      return report({Finding::Kind::WrongValue,
                     fmt::format("{} is {}, but should be {}", tensor.str(),
                                 to_string(actual.type(), actual.shape()),
                                 to_string(output.tensor->type, output.tensor->shape))},
                    untraced);
    }
    if (const auto fault = Answers::compare(output, actual)) return report(*fault, untraced);
    if (options_.insists && set.is_balanced) doubts_.add(doubt_key(name, actual), output.clarity());
  }
}

void ModelJudge::compare_with(const DataSet& set, const Arrays& outputs,
                              const Expectation& expected) {
  const auto& [path, answers] = expected;
  verdict_.ran(set.origin == Origin::Unfused ? "unfused model" : "stored outputs");
  std::optional<Noise> noise;
  const auto measured = [&]() -> const Noise& {
    if (!noise_) noise_.emplace(imported_, has_winograd_);
    if (!noise) noise = noise_->measure(set.inputs);
    return *noise;
  };
  for (const Port& port : answers ? path.model.outputs : reference_.outputs) {
    const Array& actual = outputs.at(port.name);
    const Array& stored = set.outputs->at(port.name);
    if (!answers && actual.shape() != stored.shape() && depends_on_data(reference_) &&
        measured().changes_shapes) {
      verdict_.undecided =
          fmt::format("{}: rounding alone changes the shapes of its outputs", set.name);
      return;
    }
    Excuses excuses = {.noise = [&] { return measured().of(port.name, actual.shape()); }};
    if (answers) {
      excuses.range = [&](int64_t offset) { return answers->at(port.tensor, offset); };
    } else {
      (is_float(actual.type()) ? verdict_.compared.floats : verdict_.compared.integers) +=
          actual.size();
    }
    const auto [fault, clarity] =
        compare_with_stored(printable(port.name), actual, stored, excuses, set.origin);
    if (set.origin != Origin::Reference) doubts_.add(doubt_key(port.name, actual), clarity);
    // Where the reference has passed the code, only a runtime can say that more is wrong: the
    // import.
    if (fault && (!answers || set.origin != Origin::Unfused))
      return report(*fault, answers ? "import" : untraced);
  }
}

void ModelJudge::report(const Fault& fault, std::string_view blame) {
  verdict_.finding = {.kind = fault.kind, .blame = std::string(blame), .message = fault.message};
}

}  // namespace tilesmith::oracle
