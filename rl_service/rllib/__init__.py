"""An RLlib Algorithm, EnvRunner, RLModule and Learner that move columns, not episodes.

Everything that leans on RLlib's private names is in this package.
"""
