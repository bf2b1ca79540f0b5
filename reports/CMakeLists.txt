tilesmith_layer(reports USES tune)
