#include "oracle/lanes/warp.h"

#include <fmt/core.h>

#include <cstring>
#include <numeric>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

/// The lanes whose word is not `word`.
TILESMITH_WIDE LaneMask lanes_unlike(const Word* words, Word word, int lanes) {
  LaneMask mask = 0;
  for (int lane = 0; lane < lanes; ++lane)
    mask |= static_cast<LaneMask>(words[lane] != word) << lane;
  return mask;
}

TILESMITH_WIDE void fill_lanes(Word* words, Word word, int lanes) {
  for (int lane = 0; lane < lanes; ++lane) words[lane] = word;
}

/// An index that leaves 64 bits wraps, and one that is divided by zero traps no more than data
/// does.
int64_t index_operation(const LaneProgram::Index& index, int64_t a, int64_t b, int64_t c) {
  if (index.op == Op::Select) return a != 0 ? b : c;
  if (index.op == Op::Cast) return integer_to_integer(index.operand_type, index.type, a);
  return *integer_operation(
      index.op, index.operand_type == Type::Index ? Type::I64 : index.operand_type, a, b);
}

}  // namespace

Warp::Warp(LaneWorld& world, std::optional<int64_t> first_thread)
    : world_(world),
      program_(world.program),
      first_thread_(first_thread),
      clocks_(program_.clocks, 1) {
  size_t room = 0;
  for (const LaneProgram::Index& index : program_.indices) room += index.lanes;
  index_values_.resize(std::exchange(room, 0));
  for (const LaneProgram::Index& index : program_.indices)
    indices_.push_back({.values = &index_values_[std::exchange(room, room + index.lanes)],
                        .clock = &clocks_[index.clock]});

  room = 0;
  for (const LaneProgram::Node& node : program_.nodes) room += node.operation.lanes;
  node_words_.resize(std::exchange(room, 0));
  for (const LaneProgram::Node& node : program_.nodes)
    nodes_.push_back(
        {.value = {.own = &node_words_[std::exchange(room, room + node.operation.lanes)]}});

  for (const auto& [buffer, place, offset] : program_.storages) {
    const LaneProgram::Region& region = program_.regions[place];
    std::optional<LaneMemory>& common = world.memories[place];
    storages_.push_back({.memory = common ? &*common : &own_memories_.emplace_back(region, nullptr),
                         .size = element_count(buffer.shape),
                         .first = offset / region.word_bytes,
                         .width = size_of(buffer.type) / region.word_bytes,
                         .copies = region.lanes});
  }
}

void Warp::compute(Slot slot) {
  const LaneProgram::Index& own = program_.indices[slot];
  IndexState& state = indices_[slot];
  state.computed_at = *state.clock;
  const std::span values(state.values, own.lanes);
  if (own.op == Op::Var) return;
  if (own.op == Op::Const)
    return std::iota(values.begin(), values.end(), first_thread_.value_or(0));

  if (own.op != Op::Add || own.type != Type::Index) {
    std::array<const int64_t*, 3> operands{};
    std::array<size_t, 3> steps{};
    for (size_t i = 0; i < operands.size(); ++i) {
      const Slot operand = own.terms[std::min(i, own.terms.size() - 1)].first;
      operands[i] = index(operand);
      steps[i] = program_.indices[operand].lanes > 1 ? 1 : 0;
    }
    for (size_t lane = 0; lane < values.size(); ++lane)
      values[lane] = index_operation(own, operands[0][lane * steps[0]],
                                     operands[1][lane * steps[1]], operands[2][lane * steps[2]]);
    return;
  }

  auto* sums = reinterpret_cast<Word*>(state.values);
  Word common = own.constant;
  for (const auto& [term, factor] : own.terms) {
    if (program_.indices[term].lanes == 1) common += static_cast<Word>(*index(term)) * factor;
  }
  if (own.lanes == 1) {
    state.least = state.greatest = values[0] = static_cast<int64_t>(common);
    return;
  }
  fill_lanes(sums, common, own.lanes);
  for (const auto& [term, factor] : own.terms) {
    if (program_.indices[term].lanes == 1) continue;
    const int64_t* each = index(term);
    for (int lane = 0; lane < own.lanes; ++lane)
      sums[lane] += static_cast<Word>(each[lane]) * factor;
  }
  const auto [least, greatest] = std::ranges::minmax(values);
  state.least = least;
  state.greatest = greatest;
  state.is_row =
      std::ranges::adjacent_find(values, [](Word a, Word b) { return b != a + 1; }) == values.end();
}

LaneMask Warp::lanes_where(Slot condition) {
  const int64_t* holds = index(condition);
  const int lanes = program_.indices[condition].lanes;
  if (lanes == 1) return *holds != 0 ? ~LaneMask{0} : 0;
  return lanes_unlike(reinterpret_cast<const Word*>(holds), 0, lanes);
}

const LaneValue& Warp::value(Slot slot, LaneMask mask) {
  const LaneProgram::Node& node = program_.nodes[slot];
  NodeState& state = nodes_[slot];
  const bool is_load = node.kind == LaneProgram::Node::Kind::Load;
  const uint64_t now = node.reads_memory && !is_load ? statements_ : clocks_[node.clock];
  // After a barrier, a load is watched anew.
  const uint64_t version = !is_load ? 0
                                    : storages_[node.access.storage].memory->version() +
                                          (node.access.may_race ? world_.time.now : 0);
  if (state.computed_at == now && state.version == version) {
    if ((mask & ~state.mask) == 0) return *state.result;
    mask |= state.mask;
  }
  state.computed_at = now;
  state.version = version;
  state.mask = mask;
  state.result = &state.value;
  is_load ? load(node.access, mask, state.value) : compute(node, state, mask);
  return *state.result;
}

void Warp::compute(const LaneProgram::Node& node, NodeState& state, LaneMask mask) {
  using Form = LaneProgram::Node::Kind;
  LaneValue& result = state.value;
  const int lanes = node.operation.lanes;
  result.words = result.own;
  if (node.kind == Form::Gather) return gather(node, mask, result);
  if (node.kind == Form::Float)
    return fill_lanes(result.own, world_.algebra.word_of(node.operation.type, as_float(node.bits)),
                      lanes);
  if (node.kind == Form::Index) {
    const int64_t* values = index(node.index);
    if (program_.indices[node.index].lanes == 1) return fill_lanes(result.own, *values, lanes);
    result.words = reinterpret_cast<const Word*>(values);
    return;
  }

  std::array<const LaneValue*, 4> operands{};
  if (node.operation.op == Op::Select) {
    // A fingerprint that is neither 0 nor 1 may be either.
    operands[0] = &value(node.operands[0], mask);
    const LaneMask then = mask & lanes_unlike(operands[0]->words, 0, lanes);
    const LaneMask otherwise = mask & lanes_unlike(operands[0]->words, 1, lanes);
    if (then == 0 || otherwise == 0) {
      state.result = &value(node.operands[then != 0 ? 1 : 2], mask);
      return;
    }
    operands[1] = &value(node.operands[1], then);
    operands[2] = &value(node.operands[2], otherwise);
  } else {
    for (size_t i = 0; i < node.operands.size(); ++i) operands[i] = &value(node.operands[i], mask);
  }
  world_.algebra.apply(node.operation, {operands.data(), node.operands.size()}, result);
}

void Warp::fail(Finding::Kind kind, const LaneProgram::Access& access, int64_t element,
                std::string_view what) const {
  throw Fault{kind, fmt::format("{}[{}] {}", program_.storages[access.storage].buffer.name.str(),
                                element, what)};
}

std::optional<int64_t> Warp::row_of(const LaneProgram::Access& access) {
  const StorageState& storage = storages_[access.storage];
  if (storage.width > 1 || access.alignment > 1 || (access.may_race && world_.finds_races))
    return std::nullopt;
  const Word first = static_cast<Word>(*index(access.common)) + access.constant;
  if (access.varying == 0) {
    if (storage.copies != access.lanes || first >= static_cast<Word>(storage.size))
      return std::nullopt;
    return storage.first + (static_cast<int64_t>(first) * storage.copies);
  }
  const auto start = static_cast<int64_t>(first + *index(access.varying));
  if (!indices_[access.varying].is_row || storage.copies > 1 || start < 0 ||
      start > storage.size - access.lanes)
    return std::nullopt;
  return storage.first + start;
}

void Warp::find_places(const LaneProgram::Access& access, LaneMask mask, bool writes,
                       Places& places, const int64_t* further) {
  const StorageState& storage = storages_[access.storage];
  const Word first = static_cast<Word>(*index(access.common)) + access.constant;
  const int64_t* varying = index(access.varying);
  const size_t step = access.varying == 0 ? 0 : 1;
  const bool is_watched = access.may_race && world_.finds_races;
  for (; mask != 0; mask &= mask - 1) {
    const int lane = std::countr_zero(mask);
    const auto element = static_cast<int64_t>(first + varying[lane * step] +
                                              (further != nullptr ? further[lane] : 0));
    if (element < 0 || element >= storage.size) {
      fail(Finding::Kind::OutOfBounds, access, element,
           fmt::format("lies outside its {} elements", storage.size));
    }
    places[lane] = storage.copies > 1 ? (element * storage.copies) + lane
                                      : storage.first + (element * storage.width);
    if (access.alignment > 1 && program_.storages[access.storage].buffer.scope != Scope::Local &&
        places[lane] % (access.alignment * storage.width) != 0) {
      fail(Finding::Kind::Misaligned, access, element,
           fmt::format("starts a vector of {}, and is not aligned for it", access.alignment));
    }
    for (int64_t part = 0; is_watched && part < storage.width; ++part) {
      if (storage.memory->is_ordered(places[lane] + part, writes, world_.time,
                                     first_thread_ ? *first_thread_ + lane : 0))
        continue;
      fail(Finding::Kind::Race, access, element,
           first_thread_ ? "is written by one thread and used by another, with no barrier between"
                         : "is written in one iteration of a parallel loop and used in another");
    }
  }
}

// An element of several words has its own in each, so that it shows if another buffer took one
// over.
void Warp::load(const LaneProgram::Access& access, LaneMask mask, LaneValue& to,
                const int64_t* further) {
  const StorageState& storage = storages_[access.storage];
  const Word* words = storage.memory->words();
  to.words = to.own;
  if (further == nullptr) {
    if (const auto row = row_of(access)) {
      to.words = words + *row;
      return;
    }
  }
  if (further == nullptr && storage.width == 1 && storage.copies == 1 && access.alignment == 1 &&
      !access.may_race) {
    const auto first =
        static_cast<int64_t>(static_cast<Word>(*index(access.common)) + access.constant);
    const int64_t* varying = index(access.varying);
    const IndexState& spread = indices_[access.varying];
    if (__int128{first} + spread.least >= 0 && __int128{first} + spread.greatest < storage.size) {
      const int64_t start = storage.first + first;
      if (spread.least == spread.greatest)
        return fill_lanes(to.own, words[start + spread.least], access.lanes);
      for (int lane = 0; lane < access.lanes; ++lane) to.own[lane] = words[start + varying[lane]];
      return;
    }
  }
  Places places;
  find_places(access, mask, /*writes=*/false, places, further);
  for (; mask != 0; mask &= mask - 1) {
    const int lane = std::countr_zero(mask);
    const Word* element = words + places[lane];
    to.own[lane] =
        std::equal(element + 1, element + storage.width, element) ? *element : unwritten_word;
  }
}

void Warp::store(const LaneProgram::Step& step, LaneMask mask) {
  const LaneProgram::Access& access = step.access;
  mask &= first_lanes(access.lanes);
  world_.spend();
  ++statements_;
  const Word* given = value(step.value, mask).words;
  const StorageState& storage = storages_[access.storage];
  Word* words = storage.memory->words();
  if (const auto row =
          mask == first_lanes(access.lanes) && step.shuffle == 0 ? row_of(access) : std::nullopt) {
    std::memmove(words + *row, given, access.lanes * sizeof(Word));
    return storage.memory->note_change(*row, *row + access.lanes);
  }

  constexpr LaneMask one_warp = first_lanes(warp_size);
  if (step.shuffle != 0 && mask != one_warp && mask != ~one_warp && mask != ~LaneMask{0})
    throw Fault{Finding::Kind::Divergence, "only some threads of a warp reach a shuffle"};
  Places places;
  find_places(access, mask, /*writes=*/true, places);
  // All lanes read before any writes.
  std::array<Word, max_lanes> held;
  std::copy_n(given, access.lanes, held.begin());
  for (; mask != 0; mask &= mask - 1) {
    const int lane = std::countr_zero(mask);
    std::fill_n(words + places[lane], storage.width, held[(lane ^ step.shuffle) % max_lanes]);
    storage.memory->note_change(places[lane], places[lane] + storage.width);
  }
}

}  // namespace tilesmith::oracle
