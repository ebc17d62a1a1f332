"""Data synthesis, the trainer and the benchmarks."""
