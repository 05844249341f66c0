"""What is judged by reading code, alike for command hooks, OpenCode plugins and MCP servers."""
