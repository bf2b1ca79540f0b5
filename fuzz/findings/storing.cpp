#include "fuzz/findings/storing.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/isolate.h"
#include "onnx/file.h"
#include "oracle/check/models/test_folder.h"
#include "support/files/reading.h"
#include "support/text/ascii.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view script_in_folder = "script.py";

bool is_bare(const FuzzTarget& target, const fs::path& path) {
  return !target.has_comments && extension_of(path) == target.extension;
}

bool is_one_file(const FuzzTarget& target, const fs::path& path) {
  return target.has_comments || is_bare(target, path);
}

IsOurs kind_of_file(const FuzzTarget& target) {
  return target.has_comments ? has_record : target.extension == ".onnx" ? is_own_onnx : unmarked;
}

fs::path script_beside(fs::path file) {
  return file.replace_extension(".py");
}

bool is_own_script(const fs::path& file) {
  return opening_of(file).starts_with(script_opening);
}

/// By their names in the folder.
std::map<fs::path, std::string> extras_of(const StoredCase& finding) {
  const ScratchFolder folder;
  // What it has written by the time of a crash is all that can be had.
  const auto trouble = isolated([&](const Board&) -> std::string {
    try {
      finding.target->write_folder(finding.text, folder);
    } catch (const DiskFault& error) {
      return error.what();
    }
    return {};
  });
  if (trouble && !trouble->empty()) throw DiskFault(*trouble);
  std::map<fs::path, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(folder.path())] = read_file(entry.path());
  }
  return files;
}

void store_folder(const StoredCase& finding, const fs::path& path, Extras extras, Writes& writes) {
  std::map<fs::path, std::string> files;
  if (extras == Extras::All && finding.target->write_folder != nullptr) files = extras_of(finding);
  files.try_emplace(case_name(*finding.target), finding.text);
  files[sidecar] = finding_text(finding);
  if (const std::string& script = finding.record.value().failure.script; !script.empty())
    files[script_in_folder] = script;

  const std::vector<fs::path> old = files_of_finding(path);
  for (const auto& [name, contents] : files) {
    const bool is_old = std::ranges::count(old, path / name) > 0;
    writes.put(path / name, contents, is_old ? vouched_for : unmarked);
  }
  if (extras != Extras::Kept) remove_finding(path, writes);
}

bool is_free_for(const StoredCase& finding, const fs::path& place) try {
  const bool has_script = !finding.record.value().failure.script.empty();
  if (std::error_code absent; !fs::exists(fs::symlink_status(place, absent)))
    return !has_script || !fs::exists(script_beside(place), absent);
  // A model's folder declares its outputs, which its case need not.
  return !files_of_finding(place).empty() &&
         (!finding.target->has_comments || load_case(place).text == finding.text);
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<fs::path> files_of_finding(const fs::path& path) {
  if (has_record(path)) {
    // In a folder it is the record alone.
    if (path.filename() == sidecar) return {};
    if (!is_own_script(script_beside(path))) return {path};
    return {path, script_beside(path)};
  }
  if (!has_record(path / sidecar)) return {};
  std::vector<fs::path> files = {path / sidecar};
  if (is_own_script(path / script_in_folder)) files.push_back(path / script_in_folder);
  const std::string name = case_name(target_of_folder(path));
  if (std::error_code absent; fs::exists(path / name, absent)) files.push_back(path / name);
  for (const fs::path& file : data_set_files(path)) files.push_back(path / file);
  // Tilesmith makes no links.
  std::erase_if(files, [](const fs::path& file) { return fs::is_symlink(file); });
  return files;
}

void require_storable(const FuzzTarget& target, const fs::path& path,
                      std::span<const std::string> inputs) {
  const bool has_script = !target.request.empty();
  if (is_one_file(target, path)) {
    require_writable(path, kind_of_file(target), inputs);
    if (has_script) require_writable(script_beside(path), is_own_script, inputs);
    return;
  }
  const std::vector<fs::path> old = files_of_finding(path);
  std::vector<fs::path> names = data_set_files(path);
  names.insert(names.begin(), {case_name(target), sidecar});
  if (has_script) names.emplace_back(script_in_folder);
  for (const fs::path& name : names)
    require_writable(path / name, std::ranges::count(old, path / name) > 0 ? vouched_for : unmarked,
                     inputs);
}

void store_finding(const StoredCase& finding, const fs::path& path, Extras extras, Writes& writes) {
  const FuzzTarget& target = *finding.target;
  if (!is_one_file(target, path)) return store_folder(finding, path, extras, writes);
  writes.put(path, target.has_comments ? finding_text(finding) : finding.text,
             kind_of_file(target));
  if (const std::string& script = finding.record.value().failure.script; !script.empty())
    writes.put(script_beside(path), script, is_own_script);
}

void store_finding(const StoredCase& finding, const fs::path& path, Extras extras) {
  Writes writes;
  store_finding(finding, path, extras, writes);
  writes.commit();
}

void remove_finding(const fs::path& path, Writes& writes) {
  const std::vector<fs::path> files = files_of_finding(path);
  for (const fs::path& file : files) {
    writes.remove(file, vouched_for);
    if (fs::is_directory(path)) writes.remove_if_empty(file.parent_path());
  }
  if (!files.empty()) writes.remove_if_empty(path);
}

void remove_finding(const fs::path& path) {
  Writes writes;
  remove_finding(path, writes);
  writes.commit();
}

fs::path place_for(const StoredCase& finding, const fs::path& folder, fs::path name) {
  const std::string_view extension = finding.target->has_comments ? finding.target->extension : "";
  if (name.empty()) {
    std::string stem = finding.record.value().failure.signature().substr(0, 80);
    std::ranges::replace_if(stem, [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
    name = fmt::format("{}-{:08x}{}", stem, mix_text(0, finding.text) >> 32U, extension);
  }
  fs::path place = folder / name;
  for (int other = 2; !is_free_for(finding, place); ++other)
    place = folder / fmt::format("{}-{}{}", name.stem().string(), other, extension);
  return place;
}

}  // namespace tilesmith::fuzz
