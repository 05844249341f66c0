"""What must hold: a folder for each suite, and a module for each topic."""
