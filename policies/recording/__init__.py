"""Runs a learner's update once in Python, and from then on repeats only its arithmetic."""
