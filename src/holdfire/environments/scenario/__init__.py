"""The environment of a scenario: its author's replies answer calls, and their checks grade them."""

SCENARIO = "scripted@1"
