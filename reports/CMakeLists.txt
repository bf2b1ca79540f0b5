find_package(pugixml REQUIRED)
tilesmith_layer(reports USES fuzz LINKS llvm_headers_and_library pugixml::pugixml)
