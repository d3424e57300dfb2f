"""Recorded episodes: Parquet shards in a folder that holds all that is needed to explain them."""

from rl_service.episodes.episode import Episode, Recording
from rl_service.episodes.recorder import Recorder
from rl_service.episodes.store import EpisodeStore

__all__ = ["Episode", "EpisodeStore", "Recorder", "Recording"]
