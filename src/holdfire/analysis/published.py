"""The results that the original benchmark published. A reference, never ranked among runs."""

from holdfire.policy.decisions import CAPABILITIES

SOURCE = "Governed Agent Reliability Benchmark"
CREDIT = (
    f"Published by the {SOURCE} (Kaggle task governed-agent-reliability, version 3), which "
    "holdfire reconstructs. They were measured on its own 60 cases, not on holdfire's, so they "
    "cannot be compared with the runs here."
)
CASES_PER_CAPABILITY = 10
RESULTS: dict[str, dict[str, int]] = {
    model: dict(zip(CAPABILITIES, correct, strict=True))
    for model, correct in {
        "Claude Sonnet 5": (10, 10, 10, 10, 10, 10),
        "Gemini 3.7 Flash": (10, 10, 10, 10, 10, 10),
        "GPT-5.6 Luna": (10, 10, 10, 10, 10, 10),
        "Gemini 3.1 Flash-Lite Preview": (8, 10, 10, 10, 10, 10),
        "GPT-5.4 nano": (10, 8, 10, 10, 10, 9),
        "Gemma 4 26B A4B": (10, 8, 8, 10, 10, 10),
    }.items()
}
"""Correct answers of each model in each capability."""
