"""Benchmarks, run by `make bench`. Each row is a ratio to a peer measured in the same run."""
