"""The replay: joint transitions from many runners, each observation stored once."""
