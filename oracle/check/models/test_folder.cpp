#include "oracle/check/models/test_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text/encoding.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

/// In a data set whose outputs have Origin::Reference.
constexpr std::string_view reference_mark = "from_reference.txt";

/// File K is the model's Kth of `names`, unless its own name is one of `known`.
Arrays read_tensors(const fs::path& set, std::string_view kind, std::span<const std::string> names,
                    std::span<const std::string> known) {
  Arrays tensors;
  for (size_t k = 0;; ++k) {
    const fs::path file = set / fmt::format("{}_{}.pb", kind, k);
    if (!fs::exists(file)) break;
    OnnxTensor tensor = read_onnx_tensor(file);
    if (std::ranges::count(known, tensor.name) == 0) {
      if (k >= names.size()) {
        throw InputError(
            fmt::format("{}: the model has only {} {}s", file.string(), names.size(), kind));
      }
      tensor.name = names[k];
    }
    tensors.emplace(tensor.name, std::move(tensor.values));
  }
  for (const std::string& name : names) {
    if (tensors.contains(name)) continue;
    throw InputError(
        fmt::format("{}: no file holds the {} \"{}\"", set.string(), kind, printable(name)));
  }
  return tensors;
}

Arrays read_inputs(const fs::path& set, const OnnxModel& onnx) {
  std::vector<std::string> needed;
  std::vector<std::string> all;
  for (const OnnxInput& input : onnx.inputs) {
    all.push_back(input.name);
    if (!onnx.initializers.contains(input.name)) needed.push_back(input.name);
  }
  return read_tensors(set, "input", needed, all);
}

void write_tensors(const ScratchFolder& folder, std::string_view set, std::string_view kind,
                   std::span<const std::string> names, const Arrays& tensors) {
  for (size_t k = 0; const std::string& name : names) {
    if (!tensors.contains(name)) continue;
    folder.write(fmt::format("{}/{}_{}.pb", set, kind, k++),
                 encode_onnx_tensor({name, tensors.at(name)}));
  }
}

std::vector<fs::path> data_set_folders(const fs::path& model) {
  const fs::path folder = model.has_parent_path() ? model.parent_path() : ".";
  std::vector<fs::path> sets;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with("test_data_set_"))
      sets.push_back(entry.path());
  }
  // By their numbers.
  std::ranges::sort(sets, {},
                    [](const fs::path& set) { return std::pair(set.native().size(), set); });
  return sets;
}

DataSet read_data_set(const fs::path& folder, const OnnxModel& onnx) {
  return {.name = folder.filename(),
          .inputs = read_inputs(folder, onnx),
          .outputs = fs::exists(folder / "output_0.pb")
                         ? std::optional(read_tensors(folder, "output", onnx.outputs, onnx.outputs))
                         : std::nullopt,
          .origin = fs::exists(folder / reference_mark) ? Origin::Reference : Origin::Runtime};
}

}  // namespace

std::vector<DataSet> read_data_sets(const OnnxModel& onnx) {
  std::vector<DataSet> sets;
  for (const fs::path& folder : data_set_folders(onnx.path))
    sets.push_back(read_data_set(folder, onnx));
  return sets;
}

std::vector<fs::path> data_set_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const fs::path& set : data_set_folders(folder / "model.onnx")) {
    if (fs::is_symlink(set, unreadable)) continue;
    for (const fs::path& file : fs::directory_iterator(set, unreadable)) {
      const std::string name = file.filename();
      const bool is_tensor =
          name.ends_with(".pb") && (name.starts_with("input_") || name.starts_with("output_"));
      if (is_tensor || name == reference_mark) files.push_back(set.filename() / name);
    }
  }
  return files;
}

void write_test_folder(const ScratchFolder& folder, const OnnxModel& onnx,
                       std::span<const DataSet> sets) {
  const bool has_outputs = !sets.empty() && sets[0].outputs;
  folder.write("model.onnx", encode_onnx(onnx, has_outputs ? *sets[0].outputs : Arrays()));
  std::vector<std::string> inputs(onnx.inputs.size());
  std::ranges::transform(onnx.inputs, inputs.begin(), &OnnxInput::name);
  for (size_t number = 0; const DataSet& set : sets) {
    const std::string own = fmt::format("test_data_set_{}", number++);
    write_tensors(folder, own, "input", inputs, set.inputs);
    if (set.outputs) write_tensors(folder, own, "output", onnx.outputs, *set.outputs);
    if (set.origin == Origin::Reference) {
      folder.write(fmt::format("{}/{}", own, reference_mark),
                   "Each output element is one value of the range that the reference allows.\n");
    }
  }
}

}  // namespace tilesmith
