"""`swarm` on the larger map, with two detectors a side."""
