"""Files that run inside the sandbox. They use the standard library alone and import nothing of ours."""
