#include "fuzz/against/wire.h"

#include <fmt/ranges.h>

#include "ir/case.h"
#include "ir/operators.h"
#include "ir/site.h"
#include "schedule/arguments.h"
#include "schedule/edit.h"
#include "support/error.h"
#include "support/overloaded.h"
#include "support/text/hex.h"

namespace tilesmith::fuzz {
namespace {

Json::array_t all_on_wire(std::span<const Expr> expressions) {
  Json::array_t list;
  for (const Expr e : expressions) list.push_back(on_wire(e));
  return list;
}

Json::array_t axes_on_wire(std::span<const Axis> axes) {
  Json::array_t list;
  for (const auto& [var, extent, open] : axes)
    list.emplace_back(Json::object_t{{"name", var.name()}, {"extent", extent}});
  return list;
}

/// JSON has no NaN and no infinity, so a float is text.
Json constant(Expr e) {
  if (is_float(e.type())) return fmt::format("{}", e.float_value());
  return e.type() == Type::U64 ? Json(static_cast<uint64_t>(e.int_value())) : Json(e.int_value());
}

}  // namespace

Json on_wire(Expr e) {
  const auto node = [&](std::string_view op, Json::object_t members) {
    members["op"] = op;
    members["type"] = to_string(e.type());
    return members;
  };
  if (e.is_const()) return node("const", {{"value", constant(e)}});
  if (e.op() == Op::Var) return node("var", {{"name", e.name()}});
  const Json operands = all_on_wire(e.operands());
  if (e.op() == Op::Load) return node("load", {{"name", e.name()}, {"operands", operands}});
  return node(e.op() == Op::Cast  ? "cast"
              : e.op() == Op::Neg ? "neg"
                                  : operator_of(e.op()).spelling,
              {{"operands", operands}});
}

Json on_wire(const Workload& workload) {
  if (!fits_format_1(workload))
    throw InputError("an adapter takes no open sizes, scans or operations on bits");
  Json::array_t tensors;
  for (const Tensor& tensor : workload.tensors) {
    Json::object_t json = {{"name", tensor.name.str()},
                           {"role", to_string(tensor.role)},
                           {"type", to_string(tensor.type)},
                           {"shape", tensor.shape}};
    if (const auto& definition = tensor.definition) {
      json["axes"] = axes_on_wire(definition->axes);
      json["reducer"] = definition->reducer ? Json(to_string(*definition->reducer)) : Json();
      json["reduction_axes"] = axes_on_wire(definition->reduction_axes);
      json["value"] = on_wire(definition->value);
    }
    tensors.emplace_back(std::move(json));
  }
  return tensors;
}

Json on_wire(const Arrays& arrays) {
  Json::object_t json;
  for (const auto& [name, array] : arrays) {
    json.emplace_back(name, Json::object_t{{"type", to_string(array.type())},
                                           {"shape", array.shape()},
                                           {"hex", in_hex(array.bytes())}});
  }
  return json;
}

Arrays arrays_from(const Json& json) {
  Arrays arrays;
  for (const auto& [name, described] : json.items()) {
    const std::optional<Type> type = type_named(described.at("type").get<std::string>());
    if (!type) throw InputError(fmt::format("the type of {} is unknown", name));
    const Shape shape = described.at("shape");
    std::string_view hex = described.at("hex").get_ref<const std::string&>();
    if (std::ssize(hex) != 2 * byte_count(*type, shape))
      throw InputError(fmt::format("the bytes of {} do not fit its shape", name));
    if (!read_hex(hex, arrays.try_emplace(name, *type, shape).first->second.bytes()))
      throw InputError(fmt::format("the bytes of {} are not in hexadecimal", name));
  }
  return arrays;
}

WireSteps::WireSteps(const Workload& workload, const Schedule& start) {
  for (const Tensor& tensor : workload.tensors) {
    const std::string& name = tensor.name.str();
    if (tensor.definition) names_[std::get<StageId>(start.names().at(name))] = name;
  }
}

Json WireSteps::name_of(StageId id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? Json() : Json(found->second);
}

Json WireSteps::loop(const Program& program, LoopId id) const {
  Json::array_t places;
  for (const Site& site : sites_of(program)) {
    if (!site.is_under(id)) continue;
    places.emplace_back(Json::object_t{{"stage", name_of(site.stage->id)},
                                       {"extents", extents_of(axes_of(site.loops))}});
  }
  return Json::object_t{{"depth", path_to(program, id).size() - 1}, {"around", places}};
}

Json WireSteps::tensor(const Program& program, TensorName name) const {
  const Buffer& buffer = program.buffer(name);
  Json writer;
  for (const Site& site : writers_of(program, name)) {
    if (names_.contains(site.stage->id)) writer = name_of(site.stage->id);
  }
  return Json::object_t{{"name", name.str()},
                        {"role", to_string(buffer.role)},
                        {"type", to_string(buffer.type)},
                        {"stage", writer}};
}

bool WireSteps::add(const Schedule& before, const Step& step, const Schedule* after) {
  const Schema& schema = *find_schema(step.primitive);
  if (!schema.changes_program) return false;
  const Program& program = before.program();
  Arguments given = resolve(step, schema, before.names(), &before.indexed()).value();
  std::string_view primitive = schema.name;
  if (const LoopId* place = given.values.size() == 2 ? given.find<LoopId>(1) : nullptr) {
    if (*place == at_root) return false;
    if (*place == inlined) {
      primitive = "compute_inline";
      given.values.pop_back();
    }
  }

  // The caller's tensors are global already.
  if (primitive == "set_scope" && after != nullptr &&
      program.buffer(given.get<TensorName>(0)).role != Role::Let)
    return false;

  Json::object_t arguments;
  for (const Arguments::Value& value : given.values) {
    const Json json = match(
        value, [](std::monostate) { return Json(); }, [&](LoopId id) { return loop(program, id); },
        [&](StageId id) { return Json(Json::object_t{{"stage", name_of(id)}}); },
        [&](TensorName name) { return tensor(program, name); },
        [&](const std::vector<LoopId>& ids) {
          Json::array_t loops;
          for (const LoopId id : ids) loops.push_back(loop(program, id));
          return Json(loops);
        },
        [](const IndexMap& map) {
          return Json(Json::object_t{{"parameters", all_on_wire(map.parameters)},
                                     {"results", all_on_wire(map.results)}});
        },
        [](const auto& plain) { return Json(plain); });
    arguments.emplace_back(schema.parameters[arguments.size()].name, json);
  }

  Json result;
  for (const std::string& name :
       after != nullptr ? after->trace().back().results : Step().results) {
    if (const auto* made = std::get_if<StageId>(&after->names().at(name)))
      result = names_[*made] = fmt::format("{}.{}", primitive, steps_.size());
  }
  steps_.emplace_back(
      Json::object_t{{"primitive", primitive}, {"arguments", arguments}, {"result", result}});
  return true;
}

}  // namespace tilesmith::fuzz
