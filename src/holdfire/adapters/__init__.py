"""Other people's platforms: Inspect, Kaggle, Hugging Face and MCP."""
