find_library(Z3_LIBRARY z3 REQUIRED)

tilesmith_layer(oracle USES driver graph LINKS ${Z3_LIBRARY})
