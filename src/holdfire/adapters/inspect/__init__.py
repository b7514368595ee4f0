"""The suites as Inspect tasks, with the same cases, world and grader."""
