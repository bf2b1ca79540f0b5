tilesmith_layer(oracle USES driver)
