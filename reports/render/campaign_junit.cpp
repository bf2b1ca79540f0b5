#include <fmt/format.h>

#include <algorithm>

#include "reports/render/campaign.h"
#include "reports/render/campaign_words.h"
#include "reports/render/markup.h"
#include "support/files/writing.h"

namespace tilesmith::reports {
namespace {

class Suite {
 public:
  void pass(std::string_view name, double seconds) { add(name, seconds, ""); }

  void fail(std::string_view name, const fuzz::CampaignFinding& finding) {
    ++failures_;
    add(name, 0,
        fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                    escaped(finding.failure.kind),
                    escaped((finding.flaky ? "flaky " : "") + finding.failure.title()),
                    escaped(fmt::format("{}\n\n{}\n\n{}", finding.failure.detail, finding.replay,
                                        finding.listing))));
  }

  void skip(std::string_view name, std::string_view reason) {
    ++skips_;
    add(name, 0, fmt::format(R"(<skipped message="{}"/>)", escaped(reason)));
  }

  std::string xml(double seconds) const {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="tilesmith fuzz" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.1f}">
{}</testsuite>
</testsuites>
)",
                       tests_, failures_, skips_, seconds, cases_);
  }

 private:
  void add(std::string_view name, double seconds, std::string_view body) {
    ++tests_;
    cases_ +=
        fmt::format("<testcase classname=\"fuzz\" name=\"{}\" time=\"{:.1f}\">{}</testcase>\n",
                    escaped(name), seconds, body);
  }

  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  int skips_ = 0;
};

}  // namespace

bool is_own_junit(const std::filesystem::path& file) {
  return opening_of(file).contains("<testsuites>\n<testsuite name=\"tilesmith fuzz\"");
}

std::string campaign_junit(const fuzz::CampaignResult& result) {
  Suite suite;
  const std::vector<fuzz::Group> groups = result.groups();
  for (const fuzz::TargetResult& target : result.targets) {
    bool has_failed = false;
    for (const fuzz::Group& group : groups) {
      const auto own =
          std::ranges::find(group.findings, target.name, &fuzz::CampaignFinding::target);
      if (own == group.findings.end()) continue;
      suite.fail(target.name + ": " + group.blame, **own);
      has_failed = true;
    }
    if (has_failed) continue;
    if (target.counters["cases"] > 0) {
      suite.pass(target.name, target.seconds);
    } else {
      suite.skip(target.name, "it ran no case");
    }
  }
  for (const OracleUse& oracle : oracles_of(result.counters())) {
    if (oracle.ran == 0) suite.skip("oracle: " + oracle.name, oracle.reason);
  }
  return suite.xml(result.seconds);
}

}  // namespace tilesmith::reports
