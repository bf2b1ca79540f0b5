// tilesmith report: renders a campaign's or a tuning run's `report.json`.
#include "cli/commands/report.h"

#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "fuzz/campaign/folder.h"
#include "reports/render/campaign.h"
#include "reports/render/html.h"
#include "reports/render/tuning.h"
#include "reports/render/tuning_json.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// Returns its summary.
std::string render_tuning(const fs::path& folder) {
  const fs::path path = folder / "report.json";
  if (std::error_code unreadable; !fs::exists(path, unreadable))
    throw InputError(folder.string() +
                     " has no report.json. Give the --out folder of `fuzz` or `tune`");
  const std::string text = read_file(path);
  return about(path, [&] {
    const Json json = parse_json(text);
    const tune::Status status = reports::status_from(json);
    write_file(folder / "report.html",
               reports::tuning_page(json.at("file").get<std::string>(), status),
               reports::is_own_page);
    return reports::summary_of(status) + '\n';
  });
}

Outcome run_report(const fs::path& folder, const Console& console) {
  const std::string page = folder / "report.html";
  Json::object_t json = {{"report", page}};
  const bool is_campaign = fuzz::is_campaign_folder(folder);
  if (is_campaign) json.emplace_back("junit", (folder / "report.xml").string());
  console.print(fmt::format(
      "{}Report: {}",
      is_campaign ? reports::summary_of(render_campaign(folder)) : render_tuning(folder), page));
  return {.json = json};
}

}  // namespace

void require_campaign_folder(const fs::path& folder) {
  fuzz::require_usable(folder);
  require_writable(folder / "report.html", reports::is_own_page);
  require_writable(folder / "report.xml", reports::is_own_junit);
}

void remove_pages(const fs::path& folder) {
  Writes writes;
  writes.remove(folder / "report.html", reports::is_own_page);
  writes.remove(folder / "report.xml", reports::is_own_junit);
  writes.commit();
}

fuzz::CampaignResult render_campaign(const fs::path& folder) {
  fuzz::CampaignResult result = fuzz::read_report(folder);
  Writes writes;
  writes.put(folder / "report.html", reports::campaign_page(result), reports::is_own_page);
  writes.put(folder / "report.xml", reports::campaign_junit(result), reports::is_own_junit);
  writes.commit();
  return result;
}

Command report_command() {
  const auto folder = std::make_shared<std::string>();
  return {.usage = {.name = "report",
                    .summary =
                        "Render the report of a campaign, even a running one, or of a tuning run",
                    .example = "tilesmith report fuzz-out",
                    .options = {{.names = "DIR",
                                 .to = folder.get(),
                                 .help = "The --out folder of `fuzz` or `tune`",
                                 .required = true}}},
          .run = [folder](const Console& console) { return run_report(*folder, console); }};
}

}  // namespace tilesmith::cli
