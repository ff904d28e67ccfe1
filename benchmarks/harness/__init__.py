"""What the benchmarks share: corpora, scratch homes, peers, clocks and the table."""
