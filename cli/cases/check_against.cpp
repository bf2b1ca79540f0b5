#include "cli/cases/check_against.h"

#include <fmt/core.h>

#include "cli/cases/case_files.h"
#include "cli/job/tile_file.h"
#include "fuzz/against/compare.h"
#include "fuzz/graph/data_sets.h"
#include "support/files/reading.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// On the data sets beside it, or else on generated ones.
fuzz::Comparison compare_model_at(const fs::path& path, fuzz::Context& context) {
  const OnnxModel onnx = read_onnx(path);
  const std::vector<DataSet> sets = read_data_sets(onnx);
  return compare_model(onnx, sets.empty() ? fuzz::generate_data_sets(onnx) : sets, context);
}

fuzz::Comparison compare(const fs::path& path, fuzz::Context& context) {
  if (is_model_folder(path)) return compare_model_at(path / "model.onnx", context);
  if (extension_of(path) == ".onnx") return compare_model_at(path, context);
  if (extension_of(path) == ".arith") {
    const Source source = read_source(path);
    return reading(
        source, [&] { return compare_simplification(fuzz::parse_question(source.text), context); });
  }
  const TileFile file = load_tile(path);
  return reading(file.source, [&] { return compare_kernel(file.tile, context); });
}

}  // namespace

Checked check_against(const fs::path& path, fuzz::Context& context) {
  context.exhaustive = true;
  const auto [failure, outcome, was_compared] = compare(path, context);
  const std::string peer = context.adapter->peer().title();
  Json::object_t json = {
      {"file", path.string()}, {"ok", was_compared},
      {"against", peer},       {"compared", was_compared || failure},
      {"outcome", outcome},    {"finding", failure ? Json(to_json(*failure)) : Json()}};
  const std::string text = failure ? fmt::format("{}\n{}", failure->title(), failure->detail)
                           : was_compared
                               ? fmt::format("ok: {} agrees with the reference: {}", peer, outcome)
                               : fmt::format("skipped: not compared with {}: {}", peer, outcome);
  return {failure        ? Result::Failed
          : was_compared ? Result::Passed
                         : Result::Skipped,
          fmt::format("{}: {}", path.string(), text), std::move(json)};
}

}  // namespace tilesmith::cli
