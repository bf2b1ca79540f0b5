#include <gtest/gtest.h>

#include "reports/render/campaign.h"
#include "reports/render/html.h"
#include "reports/render/tuning.h"
#include "reports/render/tuning_json.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"
#include "support/process/run_program.h"

namespace tilesmith::reports {
namespace {

/// Every text of a case in it would end its element, and then change the page's title.
fuzz::CampaignResult campaign_with_markup() {
  const std::string markup =
      "]]>\"'></pre></svg><script>document.title='ran'</script><img src=x>\x1b";
  fuzz::TargetResult target = {.name = "schedule", .summary = markup};
  target.counters.count("cases");
  target.counters.count("skipped/" + markup);
  target.counters.show("skipped/" + markup, markup);
  target.counters.show("loose bounds", markup);
  return {.commit = markup,
          .targets = {target},
          .findings =
              {{.target = "schedule",
                .failure =
                    {markup, markup, markup, markup, markup, {}, "same\nold" + markup, "same\nnew"},
                .file = markup,
                .replay = markup,
                .listing = markup}},
          .timeline = {{}}};
}

TEST(CampaignReport, TextOfACaseStaysTextInABrowser) {
  const ScratchFolder folder;
  write_file(folder / "report.html", campaign_page(campaign_with_markup()));
  const std::optional<Finished> browser = run_program(std::to_array<std::string>(
      {"chromium", "--headless", "--no-sandbox", "--disable-background-networking",
       "--user-data-dir=" + (folder / "profile"), "--dump-dom", folder / "report.html"}));
  if (!browser) GTEST_SKIP() << "it needs chromium";
  const std::string& page = browser->output;
  EXPECT_TRUE(page.contains("<title>Tilesmith campaign</title>"));
  EXPECT_TRUE(page.contains("&lt;script&gt;"));
  EXPECT_FALSE(page.contains("<script"));
  EXPECT_FALSE(page.contains("<img"));
}

TEST(CampaignReport, JUnitIsWellFormedAndCountsFailuresAndMissingOracles) {
  const ScratchFolder folder;
  write_file(folder / "report.xml", campaign_junit(campaign_with_markup()));
  const char* script =
      "import sys, xml.etree.ElementTree as t\n"
      "suite = t.parse(sys.argv[1]).getroot()[0]\n"
      "assert [case[0].tag for case in suite] == ['failure', 'skipped']\n"
      "assert [suite.get(key) for key in ('tests', 'failures', 'skipped')] == ['2', '1', '1']";
  const Finished parsed =
      run_program(std::to_array<std::string>({"python3", "-c", script, folder / "report.xml"}))
          .value();
  EXPECT_TRUE(parsed.succeeded) << parsed.output;
}

TEST(Page, MarksTheLinesThatDiffer) {
  Page page("");
  page.comparison("for i<4\n  A[i] = 0\n", "for io<2\n  for ii<2\n    A[i] = 0\n");
  EXPECT_TRUE(page.html().contains("<del>for i&lt;4</del>\n  A[i] = 0\n"));
  EXPECT_TRUE(page.html().contains("<ins>  for ii&lt;2</ins>\n    A[i] = 0\n"));
}

TEST(Page, MarksALineThatOnlyMoved) {
  Page page("");
  page.comparison("store\nbarrier\nload\nend\n", "load\nstore\nbarrier\nend\n");
  EXPECT_TRUE(page.html().contains("barrier\n<del>load</del>\nend\n"));
  EXPECT_TRUE(page.html().contains("<ins>load</ins>\nstore\n"));
}

TEST(TuningReport, RendersAlikeFromItsJson) {
  const tune::Failure crash = {tune::Failure::Kind::Crash, "run", "signal 11: in a loop"};
  const tune::Status status = {
      .target = "cpu",
      .tasks = {{.name = "Conv", .flop = 1e6, .weight = 2, .default_ms = 3.5}},
      .layouts = {{"Conv", 16, 3}},
      .curve = {{0, 7}},
      .failures = {{crash, 2, {"Conv"}, {"findings/a.tile"}}},
      .warnings = {"a record is damaged"},
      .stopped = crash};
  EXPECT_EQ(tuning_page("m", status_from(parse_json(print_json(to_json(status))))),
            tuning_page("m", status));
}

}  // namespace
}  // namespace tilesmith::reports
