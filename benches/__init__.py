"""Benchmarks. Each rewrites the tables of its page under docs/benchmarks."""
