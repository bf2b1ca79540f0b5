#include "runtime/api/exported_model.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "runtime/api/dlpack.h"
#include "runtime/api/tilesmith.h"
#include "runtime/raw_array.h"
#include "support/error.h"
#include "support/machine/cpu.h"

namespace tilesmith {
namespace {

InputError not_a_model(const std::string& path) {
  return InputError(path + " is not a library that `tilesmith compile` wrote");
}

/// The dynamic linker dies on a file that is cut short, and calls one for another architecture
/// missing.
void require_loadable(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", path, error.message()));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  Elf64_Ehdr header = {};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
    throw not_a_model(path);
  }
  // The table of sections is last in the file.
  if (const uint64_t end = header.e_shoff + (uint64_t{header.e_shnum} * header.e_shentsize);
      size < end) {
    throw InputError(fmt::format("{} is cut short: it has {} of {} bytes", path, size, end));
  }
  try {
    require_cpu({.architecture =
                     header.e_machine == EM_X86_64 ? Architecture::X86 : Architecture::AArch64});
  } catch (const MissingDependency& missing) {
    throw MissingDependency(path + ": " + missing.what());
  }
}

std::shared_ptr<void> load_library(const std::string& path) {
  require_loadable(path);
  // A name with no slash would be looked for among the system's libraries.
  if (void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL))
    return {library, dlclose};
  const std::string cause = dlerror();
  if (cause.contains("__asan")) {
    throw MissingDependency(path +
                            " was compiled with --sanitize. Only a program that is built with "
                            "-fsanitize=address can load it");
  }
  if (cause.contains("GLIBC_")) throw MissingDependency(cause);
  throw InputError("cannot load " + cause);
}

std::vector<Plan::Port> ports_of(std::span<const TilesmithPort> listed) {
  std::vector<Plan::Port> ports;
  for (const TilesmithPort& port : listed) {
    const std::optional<Type> type = from_dlpack(port.dtype);
    if (!type) throw MissingDependency("the library has a type that only a later Tilesmith knows");
    ports.push_back({{port.name, port.name_size}, *type, {port.shape, port.shape + port.ndim}});
  }
  return ports;
}

std::vector<DLTensor> tensors_of(std::span<const Plan::Port> ports, const Arrays& arrays) {
  std::vector<DLTensor> tensors;
  for (const Plan::Port& port : ports) {
    const auto given = arrays.find(port.name);
    if (given == arrays.end())
      throw InputError(fmt::format("the input {:?} is not given", port.name));
    tensors.push_back(to_dlpack(given->second));
  }
  return tensors;
}

void require_ok(int status, const TilesmithError& error, const std::string& path) {
  if (status == TILESMITH_OK) return;
  const std::string message = fmt::format("{}: {}", path, error.message);
  if (status == TILESMITH_BAD_INPUT) throw InputError(message);
  if (status == TILESMITH_MISSING) throw MissingDependency(message);
  throw InternalError(message);
}

}  // namespace

ExportedModel::ExportedModel(const std::string& path) : path_(path), library_(load_library(path)) {
  const auto entry =
      reinterpret_cast<decltype(&tilesmith_model)>(dlsym(library_.get(), "tilesmith_model"));
  if (entry == nullptr) throw not_a_model(path);
  table_ = entry();
  if (table_ == nullptr) throw std::bad_alloc();

  inputs_ = ports_of({table_->inputs, table_->input_count});
  outputs_ = ports_of({table_->outputs, table_->output_count});
  for (size_t input = 0; input < inputs_.size(); ++input) {
    Plan::Port& port = inputs_[input];
    Sample& sample = samples_.emplace_back(std::nullopt, table_->inputs[input].seed, port.shape);
    if (has_open_sizes()) {
      port.declaration = table_->input_details[input].declaration;
      std::copy_n(table_->input_details[input].sample_shape, port.shape.size(),
                  sample.shape.begin());
    }
    if (const auto* pinned = static_cast<const char*>(table_->inputs[input].pinned)) {
      sample.pinned = array_from_bytes(port.type, sample.shape,
                                       {pinned, pinned + byte_count(port.type, sample.shape)});
    }
  }
}

bool ExportedModel::has_open_sizes() const {
  return table_->abi_version >= 2 && table_->size_count > 0;
}

std::vector<std::string> ExportedModel::size_names() const {
  std::vector<std::string> names(has_open_sizes() ? table_->size_count : 0);
  for (size_t size = 0; size < names.size(); ++size) names[size] = table_->sizes[size].name;
  return names;
}

std::vector<Shape> ExportedModel::input_shapes(
    const std::map<std::string, Shape, std::less<>>& shapes,
    const std::map<std::string, int64_t>& sizes) const {
  std::vector<Shape> all(inputs_.size());
  std::ranges::transform(inputs_, all.begin(), &Plan::Port::shape);
  if (!has_open_sizes()) return all;
  std::vector<int64_t> values(table_->size_count);
  for (size_t size = 0; size < values.size(); ++size) values[size] = table_->sizes[size].sample;
  for (size_t input = 0; input < inputs_.size(); ++input) {
    const auto given = shapes.find(inputs_[input].name);
    if (given == shapes.end() || given->second.size() != all[input].size()) continue;
    for (size_t axis = 0; axis < all[input].size(); ++axis) {
      const int64_t size = table_->input_details[input].size_places[axis];
      if (size >= 0) values[size] = given->second[axis];
    }
  }
  for (size_t size = 0; size < values.size(); ++size) {
    if (sizes.contains(table_->sizes[size].name)) values[size] = sizes.at(table_->sizes[size].name);
  }
  for (size_t input = 0; input < inputs_.size(); ++input) {
    TilesmithError error;
    require_ok(table_->shape_at(&table_->inputs[input], values.data(), all[input].data(), &error),
               error, path_);
    if (shapes.contains(inputs_[input].name)) all[input] = shapes.at(inputs_[input].name);
  }
  return all;
}

ExportedContext::ExportedContext(ExportedModel model, int threads)
    : model_(std::move(model)), context_(nullptr, model_.table_->destroy) {
  if (!model_.has_open_sizes()) fixed_outputs_.emplace(model_.outputs_);
  TilesmithError error;
  TilesmithContext* context = nullptr;
  require_ok(model_.table_->create(threads, &context, &error), error, model_.path_);
  context_.reset(context);
}

std::string ExportedContext::device() const {
  return model_.table_->device(context_.get());
}

const Arrays& ExportedContext::run(const Arrays& inputs) {
  const std::vector<DLTensor> from = tensors_of(model_.inputs_, inputs);
  std::vector<DLTensor> to(model_.outputs_.size());
  TilesmithError error;
  if (fixed_outputs_) {
    for (size_t i = 0; i < to.size(); ++i) to[i] = to_dlpack(fixed_outputs_->in_order[i]);
    require_ok(
        model_.table_->run(context_.get(), from.data(), from.size(), to.data(), to.size(), &error),
        error, model_.path_);
    return fixed_outputs_->by_name;
  }
  require_ok(model_.table_->run_and_keep(context_.get(), from.data(), from.size(), to.data(),
                                         to.size(), &error),
             error, model_.path_);
  for (size_t i = 0; i < to.size(); ++i) {
    const Plan::Port& port = model_.outputs_[i];
    kept_outputs_.insert_or_assign(
        port.name, Array(port.type, {to[i].shape, to[i].shape + to[i].ndim},
                         {std::shared_ptr<void>(), static_cast<std::byte*>(to[i].data)}));
  }
  return kept_outputs_;
}

}  // namespace tilesmith
