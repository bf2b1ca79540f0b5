tilesmith_layer(fuzz USES arith)
