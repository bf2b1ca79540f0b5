find_library(Z3_LIBRARY z3 REQUIRED)

tilesmith_layer(oracle USES export tune LINKS ${Z3_LIBRARY})
