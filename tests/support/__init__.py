"""Helpers shared by the tests, the benchmarks and the scripts that make pictures."""
