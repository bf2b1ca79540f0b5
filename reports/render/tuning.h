// A tuning run, for people.
#pragma once

#include "reports/render/table.h"
#include "tune/status.h"

namespace tilesmith::reports {

/// The tasks that are called or have been tried, those that take longest first.
Table task_table(const tune::Status& status);

/// One line: the trials, the time spent and the estimates.
std::string summary_of(const tune::Status& status);

/// `3 times, crash in run, in Conv_4 and Conv_7`
std::string heading_of(const tune::FailureGroup& group);

/// For a page in the folder that holds `findings/`.
std::string tuning_page(const std::string& title, const tune::Status& status);

}  // namespace tilesmith::reports
