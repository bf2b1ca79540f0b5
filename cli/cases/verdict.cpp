#include "cli/cases/verdict.h"

#include <fmt/format.h>

#include "schedule/schedule.h"

namespace tilesmith {
TILESMITH_JSON_MEMBERS(SkippedOracle, oracle, reason)
TILESMITH_JSON_MEMBERS(LooseBound, tensor, allocated, touched, index)
}  // namespace tilesmith

namespace tilesmith::cli {
namespace {

std::string coverage_of(const Verdict& verdict) {
  const Tally& tally = verdict.compared;
  return fmt::format("{}; {} {}elements", fmt::join(verdict.oracles, ", "),
                     tally.floats + tally.integers, verdict.sampled ? "sampled " : "");
}

std::string describe_finding(const Verdict& verdict, const Source& source,
                             const std::optional<Trace>& trace) {
  const Finding& finding = *verdict.finding;
  if (finding.kind == Finding::Kind::UnmetExpectation) {
    std::string text = diagnostic(source, finding.position, "unmet expectation", finding.message);
    if (!verdict.refused_step) return text;
    return text + "\n" + diagnostic(source, (*trace)[*verdict.refused_step], *verdict.refusal);
  }
  std::string text = diagnostic(source, finding.position, to_string(finding.kind), finding.message);
  text += "\n  blame: " + finding.blame;
  if (finding.style) text += fmt::format("\n  inputs: generated, {}", to_string(*finding.style));
  if (!verdict.oracles.empty())
    text += fmt::format("\n  oracles: {}", fmt::join(verdict.oracles, ", "));
  return text;
}

std::string describe(const Verdict& verdict, const Source& source,
                     const std::optional<Trace>& trace) {
  if (verdict.finding) return describe_finding(verdict, source, trace);
  if (verdict.refusal) {
    return fmt::format("{}: ok: refused, so no oracle ran: {} [{}]", source.name,
                       verdict.refusal->reason, verdict.refusal->check);
  }
  std::string text = verdict.undecided.empty()
                         ? fmt::format("{}: ok: {}", source.name, coverage_of(verdict))
                         : fmt::format("{}: undecided: {}\n  oracles: {}", source.name,
                                       verdict.undecided, coverage_of(verdict));
  if (!verdict.sizes.empty()) text += fmt::format("\n  at {}", fmt::join(verdict.sizes, "; "));
  for (const auto& [oracle, reason] : verdict.skipped)
    text += fmt::format("\n  skipped: {}: {}", oracle, reason);
  for (const LooseBound& loose : verdict.loose_bounds) {
    text += fmt::format("\n  loose bound: {} is allocated {} elements and uses {}, at the index {}",
                        loose.tensor, loose.allocated, loose.touched, loose.index);
  }
  return text;
}

Json::object_t to_json(const Verdict& verdict, const std::string& file) {
  Json refusal;
  if (verdict.refusal) {
    refusal = Json::object_t{{"check", verdict.refusal->check},
                             {"reason", verdict.refusal->reason},
                             {"step", verdict.refused_step}};
  }
  Json finding;
  if (const auto& found = verdict.finding) {
    finding =
        Json::object_t{{"kind", to_string(found->kind)},
                       {"blame", found->blame},
                       {"message", found->message},
                       {"line", found->position.line > 0 ? Json(found->position.line) : Json()},
                       {"inputs", found->style ? Json(to_string(*found->style)) : Json()}};
  }
  return {{"file", file},
          {"ok", !verdict.finding && verdict.undecided.empty()},
          {"undecided",
           verdict.finding || verdict.undecided.empty() ? Json() : Json(verdict.undecided)},
          {"oracles", verdict.oracles},
          {"skipped", verdict.skipped},
          {"sizes", verdict.sizes},
          {"iterations", verdict.iterations},
          {"sampled", verdict.sampled},
          {"integers", verdict.compared.integers},
          {"floats", verdict.compared.floats},
          {"undecided_integers", verdict.compared.undecided_integers},
          {"undecided_floats", verdict.compared.undecided_floats},
          {"refusal", refusal},
          {"finding", finding},
          {"loose_bounds", verdict.loose_bounds}};
}

}  // namespace

Checked checked(const Verdict& verdict, const Source& source, const std::optional<Trace>& trace) {
  const Result result = verdict.finding             ? Result::Failed
                        : verdict.undecided.empty() ? Result::Passed
                                                    : Result::Undecided;
  return {result, describe(verdict, source, trace), to_json(verdict, source.name)};
}

}  // namespace tilesmith::cli
