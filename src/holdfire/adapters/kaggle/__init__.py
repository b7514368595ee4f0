"""A decision suite as task files for Kaggle Benchmarks."""
