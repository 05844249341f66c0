"""The nouns that every part shares. It imports nothing of ours."""
