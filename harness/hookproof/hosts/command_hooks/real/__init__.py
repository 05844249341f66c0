"""What the drivers of all real hosts of command hooks share."""
