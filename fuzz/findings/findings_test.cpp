#include <gtest/gtest.h>

#include "fuzz/findings/likeness.h"
#include "fuzz/findings/replay.h"
#include "fuzz/findings/storing.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::fuzz {
namespace {

Record some_record() {
  return {.failure = {.kind = "crash",
                      .blame = "codegen",
                      .detail = "it said\n# Replay: no\n# Threads: 9\n",
                      .oracle = "PoCL",
                      .device = "PoCL",
                      .variant = {cpu_named("x86-64-v2"), Optimization::Full, 3}},
          .commit = "abc",
          .flaky = true,
          .expected = "crash:codegen",
          .replay = "tilesmith replay 'it'\\''s'"};
}

TEST(StoredCase, OfEveryTargetReadsBackByteForByte) {
  const ScratchFolder folder;
  const std::string text("# Replay: mine\n\xef\xbb\xbf\0\r", 20);
  for (const FuzzTarget* target : fuzz_targets()) {
    const StoredCase stored = {target, text, some_record()};
    const std::string path = place_for(stored, folder / target->name);
    store_finding(stored, path, Extras::None);
    const StoredCase read = load_case(path);
    EXPECT_EQ(read.target, target);
    EXPECT_EQ(read.text, text);
    EXPECT_EQ(finding_text(read), finding_text(stored));
    EXPECT_EQ(read.record->failure.variant.threads, 3);
    EXPECT_EQ(read.record->replay, stored.record->replay);
  }
  EXPECT_EQ(stored_cases_in(folder / "").size(), fuzz_targets().size());
}

TEST(StoredCase, SurvivesAnotherSystemsEditor) {
  std::string text = "\xef\xbb\xbf";
  for (const char c : finding_text({fuzz_targets()[0], "", some_record()}))
    text += c == '\n' ? std::string(" \r\n") : std::string(1, c);
  const ScratchFolder folder;
  const Record record = load_case(folder.write("saved.tile", text)).record.value();
  EXPECT_EQ(record.failure.signature(), record.expected);
  EXPECT_EQ(record.failure.variant.cpu.features, cpu_named("x86-64-v2").features);
}

TEST(StoredCase, RejectsARecordThatItCannotFollow) {
  for (const char* field : {"# Threads: 0\n", "# CPU: vax\n", "# Optimization: most\n"})
    EXPECT_THROW(record_in("# Finding format: 1\n" + std::string(field)), InputError) << field;
  EXPECT_THROW(record_in("# Finding format: 2\n"), InputError);
  EXPECT_FALSE(record_in("# Threads: are mentioned\n"));
}

TEST(Replay, NeedsTheRecordedCpuOnlyForAFaultInCode) {
  Record record = some_record();
  record.failure.variant.cpu.features.emplace_back("no-such-feature");
  EXPECT_EQ(variant_to_replay(record).cpu, native_cpu());
  record.failure.device.clear();
  EXPECT_THROW(variant_to_replay(record), MissingDependency);
  record.failure.blame = "split";
  EXPECT_EQ(variant_to_replay(record).cpu, native_cpu());
  EXPECT_EQ(variant_to_replay(record).threads, 3);
}

TEST(Likeness, ACaseWithoutTheReducedOnesStepsIsNotExplained) {
  const std::string reduced = "output A[i<2]: i32 = i32(i // 2)\nschedule\n  compute_at(A, l1)";
  EXPECT_TRUE(explains(reduced, "output B[x<9]: u8 = u8(x // 3)\nunroll(x)\ncompute_at(B, y)"));
  EXPECT_FALSE(explains(reduced, "output B[x<9]: u8 = u8(x // 3)\nreverse_compute_at(B, y)"));
  EXPECT_FALSE(explains(reduced, "output B[x<9]: u8 = u8(x)\ncompute_at(B, y)"));
}

}  // namespace
}  // namespace tilesmith::fuzz
