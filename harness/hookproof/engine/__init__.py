"""From paths to results: discovery, planning, gathering, judging, waivers and configuration."""
