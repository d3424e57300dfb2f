"""The RLlib Algorithm, with its own EnvRunner, RLModule and Learner. They move columns, not episodes.

Everything that leans on RLlib's private names is in this package.
"""
