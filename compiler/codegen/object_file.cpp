#include "codegen/object_file.h"

#include <llvm/Object/ELFObjectFile.h>

namespace tilesmith {

std::set<std::string> sections_and_exports(const std::string& path) {
  const auto file = llvm::expectedToOptional(llvm::object::ObjectFile::createObjectFile(path));
  const auto* elf =
      file ? llvm::dyn_cast<llvm::object::ELFObjectFileBase>(file->getBinary()) : nullptr;
  std::set<std::string> names;
  if (elf == nullptr) return names;
  const auto add = [&](const auto& entry) {
    names.emplace(llvm::expectedToOptional(entry.getName()).value_or(""));
  };
  for (const llvm::object::SectionRef& section : elf->sections()) add(section);
  for (const llvm::object::ELFSymbolRef& symbol : elf->getDynamicSymbolIterators()) {
    if (llvm::expectedToOptional(symbol.getSection()) != elf->section_end()) add(symbol);
  }
  return names;
}

}  // namespace tilesmith
