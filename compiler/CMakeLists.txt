# Each layer uses only layers above it.

tilesmith_layer(support)

tilesmith_layer(ir USES support)

tilesmith_layer(arith USES ir)
include(arith/rules/Embed.cmake)
