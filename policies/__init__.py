"""Learning: stacked networks, the replay, and two learners whose settings are the algorithms."""
