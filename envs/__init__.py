"""Simulation: the batch interface, the scenarios, and adapters to and from PettingZoo."""
