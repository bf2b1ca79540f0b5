// A scan of a table ends at its first bad page. But rows are numbered from 1, and a search for one
// reads only the pages on its way, so rows are fetched one by one. SQLite's own `.recover` needs an
// extension that many of its builds lack.

#include "tune/store/recovery.h"

#include <fmt/ranges.h>

#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"
#include "tune/store/database.h"

namespace tilesmith::tune {
namespace {

void copy_rows(const Sqlite& from, const Sqlite& to, std::string_view table) {
  constexpr uintmax_t least_row_bytes = 32;
  const auto most = static_cast<int64_t>(std::filesystem::file_size(from.path()) / least_row_bytes);
  const std::string next = fmt::format("SELECT * FROM {} WHERE id >= ?1 LIMIT 1", table);
  for (int64_t id = 1; id <= most; ++id) {
    try {
      const std::vector<Sqlite::Row> rows = from.query(next.c_str(), {id});
      if (rows.empty()) return;
      const std::string insert = fmt::format("INSERT OR IGNORE INTO {} VALUES ({})", table,
                                             fmt::join(std::string(rows[0].size(), '?'), ", "));
      to.query(insert.c_str(), rows[0]);
    } catch (const Sqlite::Damage&) {
      continue;
    }
  }
}

}  // namespace

int64_t recover_database(const std::string& damaged, const std::string& copy) {
  require_database_or_nothing(damaged);
  require_writable(copy, unmarked, {&damaged, 1});
  const Sqlite from(damaged, false);
  // Or SQLite would read nothing of a file that is cut short.
  from.query("PRAGMA writable_schema = ON");

  const ScratchFolder folder;
  const Database empty(folder / "copy", Database::Open::OrCreate);
  const Sqlite to(empty.path(), true);
  to.query("BEGIN");
  for (const char* table : {"tasks", "forms", "trials"}) copy_rows(from, to, table);
  // The number of a lost row will be given to another, which must not inherit its children.
  to.query("DELETE FROM forms WHERE task NOT IN (SELECT id FROM tasks)");
  to.query("DELETE FROM trials WHERE form NOT IN (SELECT id FROM forms)");
  to.query("COMMIT");
  write_file(copy, read_file(to.path()));
  return to.query("SELECT count(*) FROM trials")[0][0].whole();
}

}  // namespace tilesmith::tune
