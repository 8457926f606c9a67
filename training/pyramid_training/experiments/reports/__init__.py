"""From runs, sweeps and benchmarks to what goes in a paper."""
