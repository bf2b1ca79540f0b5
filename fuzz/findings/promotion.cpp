#include "fuzz/findings/promotion.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fuzz/findings/commit.h"
#include "fuzz/findings/storing.h"
#include "fuzz/graph/case_file.h"
#include "fuzz/reading/second_reading.h"
#include "onnx/file.h"
#include "oracle/check/models/test_folder.h"
#include "support/files/reading.h"
#include "support/process/shell.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

/// Relative to it. A project's folder may have a `model.onnx` too, but has more besides.
std::set<fs::path> files_of_test_folder(const fs::path& folder) {
  std::set<fs::path> files = {"model.onnx"};
  for (const fs::path& file : data_set_files(folder)) files.insert(file);
  for (const fs::path file : read_onnx(folder / "model.onnx").data_files)
    files.insert(file.lexically_normal());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    const bool is_hidden_file = name.native().starts_with('.') && !entry.is_directory();
    if (is_hidden_file ||
        std::ranges::any_of(files, [&](const fs::path& file) { return *file.begin() == name; }))
      continue;
    throw InputError(
        fmt::format("{} is more than a case: it holds {}. To promote the model alone, name {}",
                    folder.string(), entry.path().string(), (folder / "model.onnx").string()));
  }
  return files;
}

/// A model's folder declares its outputs, which its case need not.
bool is_same(const StoredCase& a, const StoredCase& b) {
  if (a.text == b.text) return true;
  return a.target->write_folder != nullptr && b.target->write_folder != nullptr &&
         encode_onnx(decode_case(a.text)) == encode_onnx(decode_case(b.text));
}

/// The model of a finding stands for its folder.
fs::path whole_case(const fs::path& path) {
  const fs::path folder = (path / "..").lexically_normal();
  return path.filename() == "model.onnx" && has_record(folder / sidecar) ? folder : path;
}

}  // namespace

fs::path Promotion::add(const Triaged& triaged, const fs::path& folder) {
  const fs::path source = whole_case(triaged.path);
  StoredCase stored = load_case(source);
  stored.target = &counterpart(*stored.target, context_);
  const bool is_folder = fs::is_directory(source);
  fs::path name = (is_folder ? fs::canonical(source) : source).filename();
  if (!stored.target->has_comments && !is_folder) name.replace_extension();
  std::error_code absent;
  fs::path place = fs::equivalent(source, folder, absent) ? source : folder / name;

  const bool stays = fs::equivalent(place, source, absent);
  const auto [earlier, is_first] = cases_.emplace(place, stored.text);
  if (earlier->second != stored.text ||
      (is_first && !stays && fs::exists(place, absent) && !is_same(load_case(place), stored)))
    throw InputError(fmt::format("{} is another case of that name", place.string()));
  if (is_first) store(std::move(stored), triaged, source, place);
  if (!stays) remove_finding(source, writes_);
  return place;
}

void Promotion::store(StoredCase stored, const Triaged& triaged, const fs::path& source,
                      const fs::path& place) {
  const bool is_open = triaged.standing == Standing::New;
  const bool is_folder = fs::is_directory(source);
  const bool was_finding = stored.record.has_value();
  const auto copy = [&](const fs::path& from, const fs::path& to) {
    writes_.put(to, read_file(from));
  };
  const std::set<fs::path> own =
      is_folder && !was_finding ? files_of_test_folder(source) : std::set<fs::path>();
  // One that passes and has no record stays as it is, so that `check` remains its test.
  if (!was_finding && !is_open && (is_folder || stored.target->has_comments)) {
    if (!is_folder) copy(source, place);
    for (const fs::path& name : own) copy(source / name, place / name);
    return;
  }

  if (is_open && triaged.failure->oracle == second_reading)
    stored.target = &find_fuzz_target("import");
  if (is_open || !was_finding) {
    stored.record = Record{.failure = is_open ? *triaged.failure : Failure{"passes", "nothing", ""},
                           .commit = built_commit()};
  }
  stored.record->expected = is_open ? triaged.failure->signature() : "";
  stored.record->replay = "tilesmith replay " + shell_word(place.string());
  if (!context_.against.empty())
    stored.record->replay += " --against " + shell_word(context_.against);
  const bool has_extras = is_folder && was_finding;
  store_finding(stored, place, has_extras ? Extras::Kept : Extras::All, writes_);
  if (has_extras) {
    for (const fs::path& name : data_set_files(source)) copy(source / name, place / name);
  }
}

}  // namespace tilesmith::fuzz
