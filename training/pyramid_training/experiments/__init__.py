"""Many runs: sweeps, the benchmark, and the reports that compare them."""
