"""Learning: stacked networks, the replay, and the two learners whose settings are the algorithms."""
