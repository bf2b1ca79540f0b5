// A loop program as a schedule keeps it, so that a step pays only for the nests that it touches.
//
// The outermost nests lie in *sections*, one for each stage of the workload. Steps fill and empty
// sections but never add one, so a section's number is both a lasting address and a place in the
// program's order. A section does not change once it is made, and copies of a program share it.
#pragma once

#include "ir/site.h"

namespace tilesmith {

class IndexedProgram {
 public:
  using Sections = std::set<size_t>;

  struct Section {
    explicit Section(std::vector<Node> outermost);

    std::vector<Node> nests;
    std::set<TensorName> written;
    std::set<TensorName> read;
  };

  struct Storage {
    size_t rank;  ///< Buffers are listed in this order.
    Buffer buffer;
  };

  /// What to put in the place of some sections and buffers.
  struct Patch {
    std::map<size_t, std::shared_ptr<const Section>> sections;
    std::map<TensorName, std::optional<Storage>> buffers;
    uint32_t ids_used;
  };

  explicit IndexedProgram(Program program);

  /// Returns the patch that undoes it.
  Patch apply(Patch patch);
  Program whole() const;

  // As for a Program. Pointers last until their section is replaced.
  const Buffer& buffer(TensorName name) const { return buffers_.at(name).buffer; }
  std::optional<Site> site(StageId stage) const;
  LoopPath path(LoopId loop) const;
  std::vector<Site> writers_of(TensorName tensor) const;
  std::vector<Site> readers_of(TensorName tensor) const;

  const std::map<TensorName, Storage>& buffers() const { return buffers_; }
  /// The rank of the next new buffer.
  size_t ranks_used() const { return ranks_used_; }
  uint32_t ids_used() const { return section_of_.size(); }
  size_t stages() const { return stages_; }

  const Section& section(size_t number) const { return *sections_[number]; }
  /// Where the loop or the stage with this id is, or was last.
  size_t section_of(uint32_t id) const { return section_of_[id]; }
  const Sections& writing(TensorName tensor) const;
  const Sections& reading(TensorName tensor) const;

  std::shared_ptr<Arena> arena;
  Target target;

 private:
  void enter(size_t number);
  void withdraw(size_t number);
  std::vector<Site> sites_in(const Sections& numbers) const;

  std::vector<std::shared_ptr<const Section>> sections_;
  std::map<TensorName, Storage> buffers_;
  std::vector<uint32_t> section_of_;
  std::map<TensorName, Sections> writing_;
  std::map<TensorName, Sections> reading_;
  size_t ranks_used_ = 0;
  size_t stages_ = 0;
};

}  // namespace tilesmith
