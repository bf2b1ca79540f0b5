"""The sweep of ci/bench: every imported operator as a model of one node, drawn from a seed."""
