"""MLflow. Records are queued as events and sent in the background, so an outage loses none."""

from rl_service.tracking.places import Destination, destination_for, tracking_link
from rl_service.tracking.tracker import Tracker, deliver_backlog, log_explanation

__all__ = [
    "Destination",
    "Tracker",
    "deliver_backlog",
    "destination_for",
    "log_explanation",
    "tracking_link",
]
