"""The settings of `swarm-mixed`: those of `swarm`, with other defaults."""

from pydantic import Field, PositiveFloat

from envs.swarm import settings as swarm


class FighterSettings(swarm.FighterSettings):
    speed_m_s: PositiveFloat = 3.0


class DetectorSettings(swarm.DetectorSettings):
    count: int = Field(default=2, ge=0, le=10)


class Settings(swarm.Settings):
    width_m: PositiveFloat = 1000.0
    height_m: PositiveFloat = 1000.0
    grid_cell_m: PositiveFloat = 100.0
    fighter: FighterSettings = FighterSettings()
    detector: DetectorSettings = DetectorSettings()
