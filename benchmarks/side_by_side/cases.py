"""What is measured. Every library's own virtual environment imports this."""

from dataclasses import dataclass
from typing import Literal

TARGET_RETURN = -10.0


@dataclass(frozen=True)
class Case:
    """For "seconds" to the target return, each library keeps its own settings."""

    title: str
    measure: Literal["updates", "steps", "seconds"]
    env: Literal["spread", "teaming"] = "spread"
    hidden: int = 64
    batch: int = 256
    steps_per_update: int = 10

    @property
    def matched(self) -> bool:
        return self.measure != "seconds"


CASES = {
    "small": Case("updates/s, hidden 64, batch 256", "updates"),
    "large": Case("updates/s, hidden 256, batch 1024", "updates", hidden=256, batch=1024),
    "spread-100": Case("steps/s on spread, 100 steps per update", "steps", steps_per_update=100),
    "spread-10": Case("steps/s on spread, 10 steps per update", "steps"),
    "teaming": Case(
        "steps/s on teaming, 250 steps per update", "steps", "teaming", steps_per_update=250
    ),
    "learning": Case(f"seconds to a return of {TARGET_RETURN:g} on spread", "seconds"),
}
