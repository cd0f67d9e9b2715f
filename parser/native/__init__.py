"""The compiled engine for CPUs: an `Engine` with 8-bit products, which imports no JAX."""
