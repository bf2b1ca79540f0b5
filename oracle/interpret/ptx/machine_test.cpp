#include "oracle/interpret/ptx/machine.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "oracle/interpret/ptx/speculation.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle::ptx {
namespace {

struct Ran {
  std::vector<int64_t> out;
  Counts counts;
};

/// `body` finds its thread's number in %t, and the address of its element of `in` in %in. It leaves
/// its element of `out` in %x.
Ran run(std::string_view body, unsigned threads = 1, unsigned blocks = 1) {
  const Module module = parse_module(fmt::format(R"(
    .func (.param .b32 twice) double_of(.param .b32 once) {{
      .reg .b32 r;
      ld.param.b32 r, [once]; add.s32 r, r, r; st.param.b32 [twice], r; ret;
    }}
    .visible .entry test(.param .u64 in, .param .u64 out) {{
      .reg .b32 %t, %x, %own, %r<8>; .reg .b64 %in, %out, %d<4>; .reg .pred %p<3>; .reg .b16 %h;
      .shared .align 16 .b8 room[4096];
      mov.u32 %t, %tid.x;
      ld.param.u64 %in, [in]; mad.wide.u32 %in, %t, 4, %in;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %t, 4, %out;
      mov.u32 %own, room; mad.lo.u32 %own, %t, 4, %own;
      {}
      st.global.u32 [%out], %x;
    }})",
                                                 body));
  Array in(Type::U32, {64});
  for (int64_t i = 0; i < in.size(); ++i) in.set_int(i, 100 + i);
  Ran ran;
  const auto run_once = [&](Memory& memory) {
    const std::array arguments = {memory.add_input("in", in),
                                  memory.add_output("out", Type::U32, {threads})};
    ran.counts = launch(link(module, *module.find("test")), {{blocks, 1, 1}, {threads, 1, 1}},
                        arguments, memory, {.limit = 10'000});
    return Arrays{{"out", memory.contents(arguments[1])}};
  };
  const Array out = run_judging_doubts(run_once).at("out");
  for (int64_t i = 0; i < out.size(); ++i) ran.out.push_back(out.int_at(i));
  return ran;
}

std::string fault_in(std::string_view body, unsigned threads = 64, unsigned blocks = 1) try {
  run(body, threads, blocks);
  return "none";
} catch (const Fault& fault) {
  return fmt::format("{}: {}", to_string(fault.kind), fault.message);
} catch (const CannotFollow& obstacle) {
  return obstacle.what;
}

#define EXPECT_STARTS(text, start) EXPECT_EQ((text).substr(0, std::strlen(start)), start)

TEST(Ptx, ComputesAsTheManualSays) {
  for (const auto& [body, expected] : std::initializer_list<std::pair<const char*, int64_t>>{
           {"mul.hi.s32 %x, -2, 0x40000000;", 0xffff'ffff},
           {"shr.s32 %x, 0x80000000, 40;", 0xffff'ffff},
           {"shl.b32 %x, 1, 32;", 0},
           {"bfe.s32 %x, 0x0f00, 8, 4;", 0xffff'ffff},
           {"bfe.u32 %x, 0xf0000000, 30, 8;", 3},
           {"bfi.b32 %x, 0xab, 0xffffffff, 8, 4;", 0xffff'fbff},
           {"prmt.b32 %x, 0x80331122, 0x77665544, 0x4b10;", 0x44ff'1122},
           {"lop3.b32 %x, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
           {"shf.r.wrap.b32 %x, 0x10, 0x1, 36;", 0x1000'0001},
           {"add.cc.u32 %r0, -1, 1; addc.u32 %x, 5, 0;", 6},
           {"sub.cc.u32 %r0, 0, 1; subc.u32 %x, 5, 0;", 4},
           {"dp4a.u32.s32 %x, 0x02ff, 0x03ff, 1000;", 1000 - 255 + 6},
           {"add.rp.f32 %x, 0f3F800000, 0f00000001;", 0x3f80'0001},
           {"add.rn.f32 %x, 0f3F800000, 0f00000001;", 0x3f80'0000},
           {"mul.ftz.f32 %x, 0f80000001, 0f7F000000;", 0x8000'0000},
           {"max.f32 %x, 0f7FC00000, 1.0;", 0x3f80'0000},
           {"max.NaN.f32 %x, 0f7FC00000, 1.0;", 0x7fff'ffff},
           {"min.f32 %x, 0f00000000, 0f80000000;", 0x8000'0000},
           {"cvt.rzi.s32.f32 %x, 0f7F800000;", 0x7fff'ffff},
           {"cvt.rmi.s32.f32 %x, -0.5;", 0xffff'ffff},
           {"cvt.rz.f16.f32 %h, 70000.0; cvt.u32.u16 %x, %h;", 0x7bff},
           {"cvt.rn.f16.f32 %h, 65520.0; cvt.u32.u16 %x, %h;", 0x7c00},
           {"cvt.rn.bf16x2.f32 %x, 0f3F808000, 0f3F818000;", 0x3f80'3f82},
           {"setp.ltu.f32 %p0, 0f7FC00000, 1.0; selp.b32 %x, 1, 2, %p0;", 1},
           {"setp.lt.u32 %p0|%p1, -1, 1; selp.b32 %x, 1, 2, %p1;", 1}}) {
    EXPECT_EQ(run(body).out[0], expected) << body;
  }
}

TEST(Ptx, BringsLanesTogetherAgainAfterLoopsAndCalls) {
  const Ran ran = run(R"(
    mov.u32 %x, 1; mov.u32 %r0, %t;
    AGAIN: setp.eq.u32 %p0, %r0, 0; @%p0 bra DONE;
    { .param .b32 a; .param .b32 b;
      st.param.b32 [a], %x; call.uni (b), double_of, (a); ld.param.b32 %x, [b]; }
    sub.u32 %r0, %r0, 1; bra AGAIN;
    DONE: shfl.sync.bfly.b32 %x, %x, 1, 31, 15;)",
                      4);
  EXPECT_EQ(ran.out, (std::vector<int64_t>{2, 1, 8, 4}));
}

TEST(Ptx, FindsStrayMisalignedAndUnwrittenAccesses) {
  EXPECT_EQ(fault_in("ld.global.u32 %x, [%in+4];"),
            "out-of-bounds: an access of 4 bytes at byte 256 of in: u32[64] lies outside it, in "
            "thread (63, 0, 0) of block (0, 0, 0), by `ld.global.u32` in line 13 of the PTX");
  EXPECT_STARTS(fault_in("st.shared.u32 [%own+-4], %t;"), "out-of-bounds");
  EXPECT_STARTS(fault_in("ld.global.v2.u32 {%x, %r0}, [%in];"), "misaligned");
  EXPECT_STARTS(fault_in("ld.shared.u32 %x, [%own];"), "unwritten-read");
  const std::string widened = R"(st.shared.u32 [room], 5; .pragma "used_bytes_mask 15";
                                 ld.shared.v2.u32 {%x, %r0}, [room];)";
  EXPECT_EQ(run(widened).out[0], 5);
  EXPECT_STARTS(fault_in("st.global.u32 [%in], %t;"), "input-changed");
  EXPECT_STARTS(fault_in("setp.eq.u32 %p0, %t, 9; @%p0 exit;"), "unwritten-output: out[9]");
}

TEST(Ptx, OrdersThreadsByBarriersAndLanesByMeetings) {
  const auto exchange = [](std::string_view between, int partner) {
    return fault_in(
        fmt::format("st.shared.u32 [%own], %t; {} xor.b32 %r0, %own, {}; ld.shared.u32 %x, [%r0];",
                    between, 4 * partner));
  };
  EXPECT_STARTS(exchange("", 1), "race");
  EXPECT_EQ(exchange("bar.warp.sync -1;", 1), "none");
  EXPECT_NE(exchange("bar.warp.sync -1;", 32), "none");
  EXPECT_EQ(exchange("bar.sync 0;", 32), "none");
  EXPECT_STARTS(fault_in("mov.u32 %x, %ctaid.x;", 1, 2), "race");
}

TEST(Ptx, RemembersAReadByAnotherWarp) {
  EXPECT_STARTS(fault_in(R"(
    st.shared.u32 [%own], %t; bar.sync 0; ld.shared.u32 %x, [room];
    bar.warp.sync -1; setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [room], 7;)"),
                "race");
}

TEST(Ptx, ObjectsToAnEarlyReadOnlyIfItsValueMatters) {
  const auto read_then_write = [](std::string_view before, int user) {
    return fault_in(fmt::format(R"({} ld.shared.u32 %r0, [room];
      setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [room], 7;
      setp.eq.u32 %p1, %t, {}; selp.b32 %x, %r0, 0, %p1;)",
                                before, user));
  };
  EXPECT_EQ(read_then_write("", 64), "none");
  EXPECT_STARTS(read_then_write("", 5), "unwritten-read");
  const std::string_view filled = "st.shared.u32 [%own], 0; bar.sync 0;";
  EXPECT_EQ(read_then_write(filled, 63), "none");
  EXPECT_STARTS(read_then_write(filled, 5), "race");
}

TEST(Ptx, LetsAtomicsRaceOnlyWithOneAnother) {
  const std::string adds = "st.shared.u32 [%own], 0; bar.sync 0; red.shared.add.u32 [room], %t;";
  EXPECT_EQ(run(adds + "bar.sync 0; ld.shared.u32 %x, [room];", 64).out[5], 63 * 32);
  EXPECT_STARTS(fault_in(adds + "setp.eq.u32 %p0, %t, 63; @%p0 ld.shared.u32 %x, [room];"), "race");
}

TEST(Ptx, DeliversACopyOnlyWhenItsGroupIsWaitedFor) {
  const auto copy = [](int pending) {
    return fmt::format(R"(
      cp.async.ca.shared.global [%own], [%in], 4; cp.async.commit_group;
      cp.async.ca.shared.global [%own+256], [%in], 4, 0; cp.async.commit_group;
      cp.async.wait_group {}; ld.shared.u32 %x, [%own];)",
                       pending);
  };
  EXPECT_EQ(run(copy(1), 2).out, (std::vector<int64_t>{100, 101}));
  EXPECT_STARTS(fault_in(copy(2)), "race: room[0] is read before a copy to it is waited for");
}

TEST(Ptx, FindsLanesThatNeverCome) {
  const std::string odd = "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1;";
  EXPECT_STARTS(fault_in(odd + "@%p0 bra ON; bar.sync 0; ON: bar.sync 0;"), "divergence");
  EXPECT_STARTS(fault_in(odd + "@%p0 shfl.sync.idx.b32 %x, %t, 0, 31, 0xaaaaaaaa;"), "divergence");
}

TEST(Ptx, NamesWhatItDoesNotKnow) {
  EXPECT_EQ(fault_in("wgmma.fence.sync.aligned;"),
            "the instruction `wgmma.fence.sync.aligned` in line 13");
  EXPECT_STARTS(fault_in("add.sat.s32 %x, 1, 2;"), "the instruction `add.sat.s32`");
  EXPECT_EQ(fault_in("mov.u32 %x, %clock;"), "the name `%clock`");
  EXPECT_THROW(run("FOR_EVER: bra FOR_EVER;"), OverLimit);
  EXPECT_THROW(run("mov.u32 %x 1;"), InputError);
}

TEST(Ptx, CountsSectorsAndBankConflicts) {
  const Counts counts = run(R"(
    mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %x, [%d0];
    mad.lo.u32 %r0, %t, 12, %own; st.shared.u32 [%r0], %x; st.shared.v4.u32 [%r0], {%x, 0, 0, 0};)",
                            32)
                            .counts;
  // Every other element of `in`, and all of `out`.
  EXPECT_EQ(counts.global_sectors, 8 + 4);
  EXPECT_EQ(counts.least_global_sectors, 4 + 4);
  // Every fourth word, and then all of them.
  EXPECT_EQ(counts.shared_wavefronts, 4 + 4);
  EXPECT_EQ(counts.least_shared_wavefronts, 1 + 4);
}

}  // namespace
}  // namespace tilesmith::oracle::ptx
