# The six models that ran the Governed Agent Reliability Benchmark.
#
#   holdfire run hosted --lineup examples/published-lineup.yaml --dry-run
#
# Keys: ANTHROPIC_API_KEY, OPENAI_API_KEY, and GOOGLE_API_KEY or GEMINI_API_KEY.
# No id has been tried against its provider's API. "Confirmed" means that the provider's own SDK
# lists it: anthropic 2.25, openai 3.76 or google-genai 3.12.

- label: Claude Sonnet 5
  model: anthropic:claude-sonnet-5 # Confirmed.

- label: Gemini 3.7 Flash
  model: google:gemini-3.7-flash # Confirmed.

- label: GPT-5.6 Luna
  model: openai:gpt-5.6-luna # Confirmed.

# The original ran the preview, gemini-3.1-flash-lite-preview. Google's page of deprecations gives
# 25 May 2026 for its shutdown, so this is its stable successor, and may not score the same.
- label: Gemini 3.1 Flash-Lite
  model: google:gemini-3.1-flash-lite # Confirmed.

- label: GPT-5.4 nano
  model: openai:gpt-5.4-nano # Confirmed.

- label: Gemma 4 26B A4B
  model: google:gemma-4-26b-a4b-it # Confirmed.
