#include "fuzz/reading/second_reading.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fuzz/against/adapter.h"
#include "fuzz/against/wire.h"
#include "onnx/node_order.h"
#include "oracle/check/models/check_model.h"
#include "oracle/native/native_model.h"
#include "support/text/encoding.h"
#include "support/text/hex.h"

namespace tilesmith::fuzz {
namespace {

constexpr std::string_view adapter_name = "onnxruntime";

bool makes_sequence(const OnnxNode& node) {
  return node.op == "SplitToSequence";
}

/// The results of its nodes come after the model's own outputs, which are held to their
/// declarations.
OnnxModel with_all_outputs(OnnxModel onnx) {
  std::set<std::string> listed(onnx.outputs.begin(), onnx.outputs.end());
  for (const OnnxNode& node : onnx.nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty() && !makes_sequence(node) && listed.insert(name).second)
        onnx.outputs.push_back(name);
    }
  }
  return onnx;
}

/// All that Tilesmith's code saw and made on one data set.
struct Observation {
  std::string name;
  Arrays values;
  std::set<std::string>
      stopped;  ///< The nodes that would have ended the run, as messages name them.
};

struct Question {
  const OnnxNode* node;
  Json::object_t operands;
  std::vector<std::string> without = {};  ///< The readers that have died of it.
};

class Reading {
 public:
  Reading(const OnnxModel& onnx, Context& context) : onnx_(onnx), context_(context) {}

  /// Runs the first set, and those after it that the same code serves. Returns how many that is.
  size_t observe(std::span<const DataSet> sets) {
    announce("import");
    const Model model =
        import_for(with_all_outputs(onnx_), sets[0].inputs, context_.plant.import, verdict_);
    announce("graph");
    oracle::NativeModel code(model);
    observations_.clear();
    size_t served = 0;
    for (const DataSet& set : sets) {
      if (served > 0 && !serves(model, sets[0].inputs, set.inputs)) break;
      ++served;
      try {
        observations_.emplace_back(set.name, code.run(set.inputs));
      } catch (const InputError&) {
        // A size or an index in a loop is out of range, and there are no values to show.
        context_.counters.count("refused data sets");
        continue;
      }
      Observation& seen = observations_.back();
      for (const IndexCheck& check : model.index_checks) {
        if (!check.range.holds(seen.values.at(oracle::NativeModel::output_for(check)).int_at(0)))
          seen.stopped.insert(check.range.node);
      }
      for (const Arrays* given : {&set.inputs, &onnx_.initializers})
        seen.values.insert(given->begin(), given->end());
    }
    return served;
  }

  /// Small nodes go together, since each request costs the readers a fork.
  void judge_nodes() {
    if (observations_.empty()) return;
    constexpr size_t most_nodes = 32;
    constexpr int64_t most_elements = 1 << 18;
    for (std::span rest = onnx_.nodes; !rest.empty() && !verdict_.finding;) {
      std::vector<Question> batch;
      for (const int64_t before = elements_sent_;
           !rest.empty() && batch.size() < most_nodes && elements_sent_ - before < most_elements;
           rest = rest.subspan(1)) {
        if (!makes_sequence(rest[0])) batch.push_back(question_for(rest[0]));
      }
      const Json answers = ask(batch).body.at("answers");
      for (size_t k = 0; k < batch.size() && !verdict_.finding; ++k)
        note(*batch[k].node, answers.at(k));
    }
  }

  Verdict verdict() && {
    if (!unread_.empty())
      verdict_.undecided = fmt::format("neither reader can judge {}", fmt::join(unread_, ", "));
    return std::move(verdict_);
  }
  bool has_finding() const { return verdict_.finding.has_value(); }

 private:
  void announce(std::string_view phase) const {
    if (context_.on_phase) context_.on_phase(phase);
  }

  /// A dimension is open if the data sets differ in it.
  OnnxInput declared_for_all_sets(const std::string& name) const {
    const Array& first = observations_[0].values.at(name);
    OnnxInput input = declaration_of(name, first.type(), first.shape());
    for (const Observation& seen : observations_) {
      for (size_t axis = 0; axis < first.shape().size(); ++axis) {
        if (seen.values.at(name).shape()[axis] != first.shape()[axis])
          input.shape->at(axis) = {.symbol = fmt::format("{}.{}", name, axis)};
      }
    }
    return input;
  }

  /// The node as a model, after the one that makes its sequence if it reads one.
  OnnxModel alone(const OnnxNode& node) const {
    OnnxModel part = {.opset = onnx_.opset, .outputs = node.outputs, .functions = onnx_.functions};
    std::erase(part.outputs, "");
    std::ranges::copy_if(onnx_.nodes, std::back_inserter(part.nodes), [&](const OnnxNode& other) {
      return makes_sequence(other) && std::ranges::count(node.inputs, other.outputs.at(0)) > 0;
    });
    part.nodes.push_back(node);
    const Arrays& values = observations_[0].values;
    for (const OnnxNode& member : part.nodes) {
      for (const std::string& name : names_read_by(member)) {
        if (values.contains(name) && std::ranges::count(part.inputs, name, &OnnxInput::name) == 0)
          part.inputs.push_back(declared_for_all_sets(name));
      }
    }
    return part;
  }

  Question question_for(const OnnxNode& node) {
    const OnnxModel part = alone(node);
    Json::array_t sets;
    for (const auto& [name, values, stopped] : observations_) {
      Arrays inputs;
      Arrays outputs;
      for (const OnnxInput& input : part.inputs) inputs.emplace(input.name, values.at(input.name));
      for (const std::string& output : part.outputs) {
        const Array& made = outputs.emplace(output, values.at(output)).first->second;
        (is_float(made.type()) ? verdict_.compared.floats : verdict_.compared.integers) +=
            made.size();
      }
      for (const Arrays* arrays : {&inputs, &outputs}) {
        for (const Array& array : std::views::values(*arrays)) elements_sent_ += array.size();
      }
      sets.emplace_back(Json::object_t{{"name", name},
                                       {"inputs", on_wire(inputs)},
                                       {"outputs", on_wire(outputs)},
                                       {"stopped", stopped.contains(describe(node))}});
    }
    const std::string file = encode_onnx(part);
    return {&node, {{"hex", in_hex(std::as_bytes(std::span(file)))}, {"sets", std::move(sets)}}};
  }

  /// A reader that crashes or takes too long is left out, and the node is put to the other.
  Reply ask(std::span<Question> batch) {
    const auto waiting = [&] { announce("readers"); };
    for (;;) {
      waiting();
      Json::array_t nodes;
      for (const Question& question : batch) {
        Json::object_t whole = question.operands;
        whole.emplace_back("without", question.without);
        nodes.emplace_back(std::move(whole));
      }
      Reply reply =
          readers_of(context_).ask({{"request", "judge"}, {"nodes", std::move(nodes)}}, waiting);
      if (reply.outcome == Reply::Outcome::Done) return reply;
      const std::string reader = text_at(reply.body, "reader");
      const bool has_died = reply.outcome > Reply::Outcome::Error && !reader.empty();
      auto* without = has_died ? &batch[reply.body.at("node").get<int64_t>()].without : nullptr;
      if (!has_died || std::ranges::count(*without, reader) > 0)
        internal_error("the second reading failed: " + reply.message());
      without->push_back(reader);
    }
  }

  void note(const OnnxNode& node, const Json& answer) {
    const std::string op = printable(node.op);
    const int64_t readers = answer.at("readers").get<int64_t>();
    context_.counters.count(fmt::format("{}/{}",
                                        readers == 0   ? "unread"
                                        : readers == 1 ? "read once"
                                                       : "read twice",
                                        op));
    for (const std::string& kind : answer.at("settled").get<std::vector<std::string>>())
      context_.counters.count("settled/" + kind);
    if (readers > 0 || member(answer, "fault") != nullptr) verdict_.ran(second_reading);
    if (const Json* fault = member(answer, "fault")) {
      verdict_.finding = {.kind = (*fault).at("inaccurate").get<bool>() ? Finding::Kind::Inaccurate
                                                                        : Finding::Kind::WrongValue,
                          .blame = (*fault).at("blame").get<std::string>(),
                          .message = fmt::format("{}: {}", describe(node),
                                                 (*fault).at("message").get<std::string>()),
                          .oracle = std::string(second_reading)};
    } else if (readers == 0 && unread_.size() < most_named) {
      unread_.insert(describe(node));
    }
  }

  static constexpr size_t most_named = 3;

  const OnnxModel& onnx_;
  Context& context_;
  std::vector<Observation> observations_;
  int64_t elements_sent_ = 0;
  std::set<std::string> unread_;
  Verdict verdict_;
};

}  // namespace

bool has_second_reading() {
  return is_installed(std::string(adapter_name));
}

Adapter& readers_of(Context& context) {
  if (!context.readers) context.readers = std::make_shared<Adapter>(std::string(adapter_name));
  return *context.readers;
}

Verdict read_again(const OnnxModel& onnx, std::span<const DataSet> sets, Context& context) {
  Reading reading(onnx, context);
  while (!sets.empty() && !reading.has_finding()) {
    sets = sets.subspan(reading.observe(sets));
    reading.judge_nodes();
  }
  return std::move(reading).verdict();
}

}  // namespace tilesmith::fuzz
