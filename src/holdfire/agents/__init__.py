"""Who answers: providers, a local model, answer files and users' own agents."""
