"""Which cases make a suite: versions, digests and case files."""
