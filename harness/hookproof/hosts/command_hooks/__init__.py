"""What all hosts share that start a command with JSON on stdin, and take exit 2 for a block."""
