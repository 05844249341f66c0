"""Line coverage: which lines of a plugin's own code could run, and which of them the tracers saw."""
