"""What a plugin's code uses that macOS, Linux or both lack. The facts are in `platforms.toml`."""
