"""Adapters, through which Tilesmith tests other compilers. See docs/adapters.md."""
