tilesmith_layer(reports USES fuzz)
