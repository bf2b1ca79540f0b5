// Writes steps.md from the table of primitives, and from the comment that opens each one's file.
//
//   write-steps-page CHECKOUT [--check]

#include <fmt/ranges.h>

#include <sstream>

#include "schedule/arguments.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

/// The call and the indented lines of the comment are its example, and the rest is prose.
std::string described(const std::string& source) {
  std::string example;
  std::string prose;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line) && line.starts_with("//");) {
    line.erase(0, 3);
    (example.empty() || (prose.empty() && (line.empty() || line.starts_with(' '))) ? example
                                                                                   : prose) +=
        line + '\n';
  }
  example.erase(example.find_last_not_of('\n') + 1);
  return fmt::format("```text\n{}\n```\n\n{}{}", example, prose, prose.empty() ? "" : "\n");
}

std::string page(const std::string& checkout) {
  std::string index;
  std::string sections;
  for (const Schema* schema : schemas()) {
    std::vector<std::string> checks;
    checks.reserve(schema->checks.size());
    for (const Check& check : schema->checks) checks.push_back(fmt::format("`{}`", check.name));
    constexpr std::array runs = {"", "CPU", "GPU"};
    index += fmt::format("| [`{}`](#{}) | {} | {} |\n", signature(*schema), schema->name,
                         runs[static_cast<size_t>(schema->runs)], fmt::join(checks, ", "));
    const std::string file =
        fmt::format("{}/compiler/schedule/primitives/{}.cpp", checkout, schema->name);
    sections += fmt::format("## {}\n\n{}", schema->name, described(read_file(file)));
  }
  sections.pop_back();
  return fmt::format(
      "# Schedule steps\n\n"
      "<!-- Generated from compiler/schedule/primitives/ by `ci/build release steps-page`. -->\n\n"
      "[Schedules](schedules.md) explains names, storage, and the checks that any step can "
      "fail.\n\n"
      "| Step | Only for | Its own checks |\n|---|---|---|\n{}\n{}",
      index, sections);
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  using namespace tilesmith;
  if (argc < 2) throw InputError("usage: write-steps-page CHECKOUT [--check]");
  const std::string path = std::string(argv[1]) + "/docs/steps.md";
  const std::string text = page(argv[1]);
  if (argc == 2)
    write_file(path, text, [](const std::filesystem::path& file) {
      return opening_of(file).contains("<!-- Generated from");
    });
  if (read_file(path) != text)
    throw InputError(path + " is out of date. Run `ci/build release steps-page`");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
