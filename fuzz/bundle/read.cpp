#include <fmt/core.h>

#include <map>
#include <sstream>

#include "fuzz/bundle/bounds_file.h"
#include "fuzz/bundle/bundle.h"
#include "ir/text/parse.h"
#include "support/files/reading.h"
#include "support/text/hex.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

/// What the runner wrote of one case, by the first word of each line.
using Record = std::map<std::string, std::string>;

void for_each_line(const std::string& text,
                   const std::function<void(const std::string&, std::string)>& visit) {
  std::istringstream lines(text);
  for (std::string line; getline(lines, line);) {
    line.erase(line.find_last_not_of(" \r") + 1);
    const size_t space = line.find(' ');
    visit(line.substr(0, space), space == std::string::npos ? "" : line.substr(space + 1));
  }
}

/// Takes the array's bytes from the start of `digits`.
std::optional<std::string> failure_of(const std::string& stem, const Record& record) {
  if (record.contains("error")) return record.at("error");
  if (!record.contains("outputs") || !record.contains("milliseconds"))
    return "it hung, or the runner died";
  const Source source = read_source(stem + ".tile");
  const Case tile = reading(source, [&] { return parse_case(source.text); });
  const std::string bounds = read_file(stem + ".expected");

  std::string_view digits = record.at("outputs");
  for (const auto& output :
       reading({.name = stem + ".expected"}, [&] { return read_bounds(tile.workload, bounds); })) {
    const Array actual(output.tensor->type, output.tensor->shape);
    if (!read_hex(digits, actual.bytes())) return "its line of outputs is damaged";
    if (const auto fault = oracle::Answers::compare(output, actual)) return fault->message;
  }
  return std::nullopt;
}

}  // namespace

BundleResults read_bundle(const fs::path& folder) {
  const std::string manifest = read_file(folder / "manifest.txt");
  if (manifest.substr(0, manifest.find_first_of("\r\n")) != bundle_header) {
    throw InputError(
        fmt::format("{}: its manifest does not start with `{}`. A newer Tilesmith may have made it",
                    folder.string(), bundle_header));
  }
  if (std::error_code unreadable; !fs::exists(folder / "results.txt", unreadable))
    throw InputError(folder.string() +
                     " has no results.txt. Its run.sh writes that, on a machine with a GPU");

  BundleResults results;
  std::map<std::string, Record> records;
  Record* record = &records[""];
  for_each_line(read_file(folder / "results.txt"), [&](const std::string& word, std::string rest) {
    if (word == "device") {
      results.device = std::move(rest);
    } else if (word == "sanitizer") {
      results.sanitizers.emplace_back(rest.substr(0, rest.find(' ')),
                                      rest.substr(rest.find(' ') + 1));
    } else if (word == "case") {
      record = &records[rest];
    } else {
      record->emplace(word, std::move(rest));
    }
  });
  if (results.device.empty() && records[""].contains("error"))
    throw InputError(
        fmt::format("{}: the runner found no GPU: {}", folder.string(), records[""].at("error")));

  for_each_line(manifest, [&](const std::string& word, const std::string& rest) {
    if (word != "case") return;
    const std::string name = rest.substr(0, rest.find(' '));
    const std::string stem = folder / "cases" / name;
    BundleResults::Outcome outcome{.file = stem + ".tile"};
    outcome.failure = records.contains(name) ? failure_of(stem, records[name]) : "it never ran";
    if (!outcome.failure)
      outcome.milliseconds = std::strtod(records[name].at("milliseconds").c_str(), nullptr);
    results.cases.push_back(std::move(outcome));
  });
  return results;
}

}  // namespace tilesmith::fuzz
