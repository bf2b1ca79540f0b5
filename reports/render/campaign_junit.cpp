#include <fmt/format.h>

#include <algorithm>

#include "reports/render/campaign.h"
#include "reports/render/campaign_words.h"
#include "reports/render/markup.h"
#include "support/files/writing.h"

namespace tilesmith::reports {
bool is_own_junit(const std::filesystem::path& file) {
  return opening_of(file).contains("<testsuites>\n<testsuite name=\"tilesmith fuzz\"");
}

std::string campaign_junit(const fuzz::CampaignResult& result) {
  pugi::xml_document document;
  Element suite = add_element(document.append_child("testsuites"), "testsuite", "",
                              {{"name", "tilesmith fuzz"}});
  const auto add_case = [&](std::string_view name, double seconds = 0) {
    return add_element(
        suite, "testcase", "",
        {{"classname", "fuzz"}, {"name", name}, {"time", fmt::format("{:.1f}", seconds)}});
  };
  const auto skip = [&](std::string_view name, std::string_view reason) {
    add_element(add_case(name), "skipped", "", {{"message", reason}});
  };
  const std::vector<fuzz::Group> groups = result.groups();
  for (const fuzz::TargetResult& target : result.targets) {
    bool has_failed = false;
    for (const fuzz::Group& group : groups) {
      const auto own =
          std::ranges::find(group.findings, target.name, &fuzz::CampaignFinding::target);
      if (own == group.findings.end()) continue;
      const fuzz::Failure& failure = (*own)->failure;
      add_element(
          add_case(target.name + ": " + group.blame), "failure",
          fmt::format("{}\n\n{}\n\n{}", failure.detail, (*own)->replay, (*own)->listing),
          {{"type", failure.kind}, {"message", ((*own)->flaky ? "flaky " : "") + failure.title()}});
      has_failed = true;
    }
    if (has_failed) continue;
    if (target.counters["cases"] > 0) {
      add_case(target.name, target.seconds);
    } else {
      skip(target.name, "it ran no case");
    }
  }
  for (const OracleUse& oracle : oracles_of(result.counters())) {
    if (oracle.ran == 0) skip("oracle: " + oracle.name, oracle.reason);
  }
  for (const auto& [name, path] : {std::pair("tests", "*"),
                                   {"failures", "*/failure"},
                                   {"errors", "*/error"},
                                   {"skipped", "*/skipped"}})
    suite.append_attribute(name) = suite.select_nodes(path).size();
  suite.append_attribute("time") = fmt::format("{:.1f}", result.seconds).c_str();
  return printed(document, pugi::format_indent);
}

}  // namespace tilesmith::reports
