tilesmith_layer(oracle USES ir EXCLUDE "/native\\.cpp$")
