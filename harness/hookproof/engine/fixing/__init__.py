"""`check --fix`: try the edits that findings offer on a copy, and write those that hold."""
