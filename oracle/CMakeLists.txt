find_library(Z3_LIBRARY z3 REQUIRED)

tilesmith_layer(oracle USES export LINKS ${Z3_LIBRARY})
