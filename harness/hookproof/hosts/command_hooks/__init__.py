"""What all hosts share that start a command with JSON on stdin."""
