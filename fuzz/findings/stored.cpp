#include "fuzz/findings/stored.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "fuzz/graph/case_file.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/process/shell.h"
#include "support/text/encoding.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view finding_format = "1";
/// Lines of the detail are indented, so that none of them can pass for a field.
constexpr std::string_view indent = "#   ";

/// The comments that open a file.
struct Header {
  std::map<std::string, std::string, std::less<>> fields;  ///< From lines `# Key: value`.
  std::string title;
  std::string detail;
  size_t size = 0;  ///< Up to the end of the field `Replay`, which a record ends with.

  std::string field(std::string_view key, std::string_view otherwise = {}) const {
    const auto found = fields.find(key);
    return found == fields.end() ? std::string(otherwise) : found->second;
  }
};

Header header_of(std::string_view text) {
  Header header;
  size_t start = 0;
  while (header.size == 0 && text.substr(start).starts_with('#')) {
    const size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    std::string line(text.substr(start, end - start));
    line.erase(line.find_last_not_of(" \t\r\n") + 1);
    const size_t colon = line.find(": ");
    if (line.starts_with(indent)) {
      header.detail += line.substr(indent.size()) + '\n';
    } else if (line.contains(", blamed on ") && header.title.empty()) {
      header.title = line.substr(2);
    } else if (colon != std::string::npos && colon > 2) {
      header.fields.emplace(line.substr(2, colon - 2), line.substr(colon + 2));
    }
    if (header.fields.contains("Replay")) header.size = end;
    start = end;
  }
  return header;
}

std::optional<Record> record_of(const Header& header) {
  if (!header.fields.contains("Finding format")) return std::nullopt;
  if (const std::string format = header.field("Finding format"); format != finding_format) {
    throw InputError(fmt::format("this version reads findings of format {}, and this one has {}",
                                 finding_format, printable(format)));
  }
  constexpr std::string_view blamed = ", blamed on ";
  const size_t comma = header.title.find(blamed);
  const std::string device = header.field("Device", "none");
  return Record{
      .failure = {.kind = header.title.substr(0, comma),
                  .blame = header.title.empty() ? "" : header.title.substr(comma + blamed.size()),
                  .detail = header.detail,
                  .oracle = header.field("Oracle"),
                  .device = device == "none" ? "" : device,
                  .variant = parse_variant(
                      header.field("CPU", features_of(native_cpu())),
                      header.field("Optimization", "none"),
                      std::strtoll(header.field("Threads", "1").c_str(), nullptr, 10))},
      .commit = header.field("Commit"),
      .flaky = header.field("Flaky") == "yes",
      .expected = header.field("Expected failure"),
      .replay = header.field("Replay")};
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

std::string comments_on(const FuzzTarget& target, const Record& record) {
  const Failure& failure = record.failure;
  std::string text = "# " + on_one_line(failure.title()) + '\n';
  std::string detail = failure.detail;
  std::erase_if(detail, [](char c) { return c != '\n' && (c < ' ' || c > '~'); });
  std::istringstream lines(detail);
  for (std::string line; getline(lines, line);) {
    if (!line.empty()) text += std::string(indent) + line + '\n';
  }
  const auto field = [&](std::string_view key, std::string_view value) {
    text += fmt::format("# {}: {}\n", key, on_one_line(std::string(value)));
  };
  field("Finding format", finding_format);
  field("Fuzz target", target.name);
  field("Commit", record.commit);
  field("Oracle", failure.oracle.empty() ? "the compiler's own checks" : failure.oracle);
  field("Device", failure.device.empty() ? "none" : failure.device);
  field("CPU", features_of(failure.variant.cpu));
  field("Optimization", name_of(failure.variant.optimization));
  field("Threads", std::to_string(failure.variant.threads));
  if (record.flaky) field("Flaky", "yes");
  if (!record.expected.empty()) field("Expected failure", record.expected);
  field("Replay", record.replay.empty() ? "tilesmith replay" : record.replay);
  return text;
}

const FuzzTarget* target_with_extension(const fs::path& path) {
  const auto found = std::ranges::find(fuzz_targets(), extension_of(path), &FuzzTarget::extension);
  return found == fuzz_targets().end() ? nullptr : *found;
}

/// In a corpus the folder has the target's name.
const FuzzTarget* target_by_place(const fs::path& path) {
  for (const FuzzTarget* target : fuzz_targets()) {
    if (extension_of(path) == target->extension && path.parent_path().filename() == target->name)
      return target;
  }
  return target_with_extension(path);
}

bool is_case_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / sidecar, unreadable) || fs::exists(path / "model.onnx", unreadable);
}

/// Of the parsers' cases only findings count, since any such file is a case to a parser.
bool is_case_file(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".tile" || extension == ".arith" || extension == ".onnx") return true;
  const FuzzTarget* target = target_with_extension(path);
  return target != nullptr && target->has_comments &&
         header_of(read_file(path)).fields.contains("Fuzz target");
}

/// People edit cases, and may save them in any way. But to a parser's target, every byte matters.
std::string text_of(const fs::path& path, const FuzzTarget* target) {
  std::string bytes = read_file(path);
  if (target == nullptr) target = target_by_place(path);
  if (target == nullptr || !target->has_comments ||
      header_of(bytes).field("Fuzz target", target->name).starts_with("parse-"))
    return bytes;
  return reading({.name = path}, [&] { return plain_text(bytes); });
}

/// A file of a corpus stays as it is, since a target may pick by its bytes what to try.
bool is_users_model(const fs::path& file, const FuzzTarget& target) {
  return target.extension == ".onnx" && !target.name.starts_with("parse-") &&
         file.parent_path().filename() != target.name;
}

Choice choose_case(const fs::directory_entry& entry) {
  std::error_code unreadable;
  const fs::path& path = entry.path();
  const bool is_campaigns_corpus =
      path.filename() == "corpus" && fs::exists(path.parent_path() / "format", unreadable);
  if (is_campaigns_corpus) return Choice::Skip;
  const bool is_case = entry.is_directory(unreadable) ? is_case_folder(path) : is_case_file(path);
  return is_case ? Choice::Take : Choice::LookInside;
}

}  // namespace

std::string case_name(const FuzzTarget& target) {
  return target.extension == ".onnx" ? "model.onnx" : "case" + std::string(target.extension);
}

std::optional<Record> record_in(std::string_view text) {
  return record_of(header_of(text));
}

std::optional<Record> record_beside(const fs::path& folder) {
  if (std::error_code absent; !fs::exists(folder / sidecar, absent)) return std::nullopt;
  return record_in(read_source(folder / sidecar).text);
}

const FuzzTarget& target_of_folder(const fs::path& folder) {
  return find_fuzz_target(
      header_of(read_source(folder / sidecar).text).field("Fuzz target", "graph"));
}

StoredCase load_case(const fs::path& path, const FuzzTarget* target) {
  std::error_code unreadable;
  const bool is_folder = is_case_folder(path);
  const fs::path beside = (is_folder ? path : path.parent_path()) / sidecar;
  const bool has_sidecar =
      (is_folder || path.filename() == "model.onnx") && fs::exists(beside, unreadable);
  std::string text = is_folder ? "" : text_of(path, target);
  const Header header = header_of(has_sidecar ? read_source(beside).text : text);

  const std::optional<Record> record = about(path, [&] {
    if (target == nullptr && header.fields.contains("Fuzz target"))
      target = &find_fuzz_target(header.field("Fuzz target"));
    if (target == nullptr) target = target_by_place(is_folder ? "model.onnx" : path);
    if (target == nullptr) throw InputError("no fuzz target has files with this extension");
    return record_of(header);
  });
  const fs::path file = is_folder ? path / case_name(*target) : path;
  if (!record && is_users_model(file, *target)) return {target, case_of_model(file), record};
  if (is_folder) text = read_file(file);
  if (record && !has_sidecar) text.erase(0, header.size);
  return {target, std::move(text), record};
}

std::string finding_text(const StoredCase& finding) {
  const std::string comments = comments_on(*finding.target, finding.record.value());
  return finding.target->has_comments ? comments + finding.text : comments;
}

bool has_record(const fs::path& file) try {
  if (std::error_code absent; !fs::is_regular_file(file, absent)) return false;
  const std::string bytes = read_file(file, max_text_bytes);
  return header_of(plain_text(bytes)).fields.contains("Finding format");
} catch (const InputError&) {
  return false;
}

std::string replay_command(const FuzzTarget& target, const Context& context,
                           const std::string& path) {
  return fmt::format("tilesmith {} {}{}{}{}", target.command, shell_word(path),
                     context.plant.name.empty() ? "" : " --plant " + context.plant.name,
                     context.runner.empty() ? "" : " --runner " + shell_word(context.runner),
                     context.against.empty() ? "" : " --against " + shell_word(context.against));
}

std::vector<fs::path> stored_cases_in(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable) || is_case_folder(path)) return {path};
  return find_under(path, choose_case);
}

}  // namespace tilesmith::fuzz
