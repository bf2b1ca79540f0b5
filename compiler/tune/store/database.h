// The tuning database: one SQLite file. Each change is on disk when its call returns, and several
// processes can use the file at once. Failures are as SQLite's are.
#pragma once

#include "tune/store/sqlite.h"
#include "tune/store/structure.h"

namespace tilesmith::tune {

/// The newest that this version reads, and the one that it writes.
inline constexpr int64_t database_format = 1;

/// One trial.
struct Record {
  int64_t id = 0;
  std::string form;      ///< The name of its space.
  std::string workload;  ///< What the trace applies to, as `.tile` text.
  std::string trace;
  std::optional<double> ms;
  std::string failure;  ///< Why it has no time.
};

/// How far an unfinished run has come.
struct Spent {
  int64_t trials = 0;
  double seconds = 0;
};

/// Throws InputError if the file holds anything else. Even to open another program's SQLite file
/// could change it.
void require_database_or_nothing(const std::string& path);

class Database {
 public:
  enum class Open : uint8_t { Existing, OrCreate };

  Database(const std::string& path, Open mode);

  const std::string& path() const { return file_.path(); }

  /// The time of the default schedule.
  std::optional<double> default_ms(const TaskKey& key) const;
  void set_default_ms(const TaskKey& key, double ms);

  /// The fastest first.
  std::vector<Record> records(const TaskKey& key) const;

  /// Those that were checked and won a duel. The unbeaten come first, the fastest of them first:
  /// there are several only if runs did not meet. The beaten follow, the latest first.
  std::vector<Record> winners(const TaskKey& key) const;

  /// The winners of other tasks in the family, the nearest in size first.
  std::vector<Record> similar(const TaskKey& key, int64_t most) const;

  /// Those that the workload has trials for, apart from the key's own.
  std::vector<std::string> other_targets(const TaskKey& key) const;

  int64_t trials(const TaskKey& key) const;
  int64_t failures(const TaskKey& key) const;

  /// Returns the record's id. A winner has `beaten` the record of that id, or with 0 the default
  /// schedule. `run` has then come as far as `spent`.
  int64_t add(const TaskKey& key, const Record& record, std::optional<int64_t> beaten,
              const std::string& run, Spent spent);

  /// After a record was measured again.
  void set_ms(int64_t id, double ms);

  /// Makes a winner a plain trial.
  void demote(int64_t id);

  /// Nothing yet, unless a run of this name was cut short.
  Spent spent_by(const std::string& run) const;
  void finish(const std::string& run);

 private:
  int64_t task_id(const TaskKey& key);
  std::vector<Record> select(std::string_view rest, const Sqlite::Row& parameters) const;

  Sqlite file_;
  bool is_blank_ = false;  ///< The file has no tables yet, and is only read.
};

}  // namespace tilesmith::tune
