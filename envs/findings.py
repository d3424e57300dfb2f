"""What is wrong with an env, and where."""

from __future__ import annotations

from typing import Literal, NamedTuple

from envs.errors import EnvError

# An error must be put right. A warning may harm training. A note says how the env is used.
Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    severity: Severity
    message: str
    agent: str | None = None
    step: int | None = None  # within the episode; reset() is step 0
    topic: str = ""  # findings that share an agent and a topic are reported once

    @property
    def place(self) -> str:
        step = "" if self.step is None else f" at step {self.step}"
        return f"{self.agent or 'env'}{step}"

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class Faults(EnvError):
    """Errors that keep their places, so that a check can list them."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def stop_on_error(finding: Finding) -> None:
    if finding.severity == "error":
        raise Faults(finding) from None
