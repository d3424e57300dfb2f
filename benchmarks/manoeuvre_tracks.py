"""Labelled tracks unlike those of the package's generator, to check recognition against.

`geometric` joins closed-form curves at constant speed, corners and all. `flown` steers a point
mass with load factors. `wobbling` does so in the teaming game's steps and limits, with the
unsteady hand of a learned policy.
"""

import math

import numpy as np

from explainers.manoeuvres.generator import Ranges, generate_track
from explainers.tracks import LabelledTrack, Track

G = 9.81
FIGURES = ["climb", "dive", "left_turn", "right_turn", "combat_turn"]
FIGURES += ["split_s", "barrel_roll", "loop", "immelmann"]

# Every range lies outside the generator's default one, on one side or the other.
SMALL_AND_QUICK = Ranges(
    speed_m_s=(15, 50),
    bend_deg_s=(22, 45),
    turn_deg_s=(14, 30),
    turn_deg=(210, 500),
    slope_deg=(50, 80),
    swing_deg=(42, 55),
    straight_s=(4, 9),
    rate_hz=(12, 25),
    noise_s=(0.012, 0.03),
    jitter=0.4,
)
LARGE_AND_SLOW = Ranges(
    speed_m_s=(280, 600),
    bend_deg_s=(3, 7),
    turn_deg_s=(1, 2.8),
    turn_deg=(30, 55),
    slope_deg=(6, 11),
    swing_deg=(16, 19),
    straight_s=(28, 60),
    rate_hz=(1 / 3, 0.9),
    noise_s=(0.012, 0.03),
    jitter=0.4,
)


def held_out(seed):
    """The package's own generator, on parameters that its defaults never reach."""
    return generate_track(seed, ranges=(SMALL_AND_QUICK, LARGE_AND_SLOW)[seed % 2])


def _log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _programme(rng):
    """One manoeuvre alone, or several with level flight between them."""
    if rng.random() < 0.3:
        return [str(rng.choice(["level", *FIGURES]))]
    return [str(name) for figure in rng.choice(FIGURES, 4) for name in ("level", figure)] + [
        "level"
    ]


def _sampled(rng, time_s, position_m, labels, speed_m_s, quickest_s):
    """Takes 25 Hz down to one sample in 3 s, unevenly, but eight samples in any manoeuvre."""
    interval_s = _log_uniform(rng, 0.04, min(3, quickest_s / 8))
    steps_s = interval_s * (1 + rng.choice([0, 0.6]) * rng.uniform(-1, 1, 100_000))
    times_s = np.cumsum(steps_s)
    times_s = times_s[times_s < time_s[-1]]
    samples_m = np.column_stack([np.interp(times_s, time_s, axis) for axis in position_m.T])
    noise_m = rng.choice([0, 1]) * speed_m_s * _log_uniform(rng, 0.003, 0.05)
    track = Track("track", times_s, samples_m + rng.normal(0, noise_m, samples_m.shape))
    return LabelledTrack(track, np.array(labels)[np.searchsorted(time_s, times_s)])


def _curve(rng, name, speed_m_s):
    """Points (forward, left, up) from the origin, and the heading in which they leave."""
    share = np.linspace(0, 1, 1000)
    zero, side = 0 * share, rng.choice([-1, 1])
    radius_m = speed_m_s / math.radians(_log_uniform(rng, 4, 35))
    if name in ("level", "climb", "dive"):
        slope = {"level": 0, "climb": 1, "dive": -1}[name] * math.radians(_log_uniform(rng, 6, 85))
        along_m = share * speed_m_s * rng.uniform(8, 30)
        return (along_m * math.cos(slope), zero, along_m * math.sin(slope)), 0
    if name in ("loop", "immelmann", "split_s"):
        angle = share * math.pi * (2 if name == "loop" else 1)
        across_m = radius_m * (1 - np.cos(angle)) * (-1 if name == "split_s" else 1)
        tilt = math.radians(rng.uniform(-6, 6))
        points = radius_m * np.sin(angle), across_m * math.sin(tilt), across_m * math.cos(tilt)
        return points, angle[-1]
    if name == "barrel_roll":
        helix = math.radians(rng.uniform(12, 55))
        radius_m *= math.sin(helix) ** 2
        angle = 2 * math.pi * share
        forward_m = radius_m * angle / math.tan(helix)
        return (forward_m, side * radius_m * np.sin(angle), radius_m * (1 - np.cos(angle))), 0
    if name == "combat_turn":
        angle = share * math.radians(rng.uniform(90, 200))
        slope = math.tan(math.radians(rng.uniform(15, 40)))
        profiles = [share, np.sin(math.pi * share / 2) ** 2, np.sin(math.pi * share) ** 2 / 2]
        up_m = profiles[rng.integers(3)] * slope * radius_m * angle[-1]
    else:
        side = 1 if name == "left_turn" else -1
        radius_m = speed_m_s / math.radians(_log_uniform(rng, 1.2, 25))
        angle, up_m = share * math.radians(_log_uniform(rng, 40, 540)), zero
    return (radius_m * np.sin(angle), side * radius_m * (1 - np.cos(angle)), up_m), side * angle[-1]


def geometric(seed):
    rng = np.random.default_rng(seed)
    speed_m_s, heading = _log_uniform(rng, 15, 500), rng.uniform(0, 2 * math.pi)
    pieces, labels = [], []
    for name in _programme(rng):
        (forward_m, left_m, up_m), turned = _curve(rng, name, speed_m_s)
        ground_m = (forward_m + 1j * left_m) * np.exp(1j * heading)
        pieces.append(np.diff(np.column_stack([ground_m.real, ground_m.imag, up_m]), axis=0))
        labels += [name] * len(pieces[-1])
        heading += turned
    steps_s = [np.linalg.norm(piece, axis=1) / speed_m_s for piece in pieces]
    time_s, path_m = np.cumsum(np.concatenate(steps_s)), np.cumsum(np.concatenate(pieces), axis=0)
    return _sampled(rng, time_s, path_m, labels, speed_m_s, min(map(sum, steps_s)))


class _PointMass:
    """The teaming game's flight equations. Pitch runs on past the vertical, with no fold."""

    def __init__(self, speed_m_s, speed_range_m_s, step_s):
        self.speed, self.speed_range, self.step_s = speed_m_s, speed_range_m_s, step_s
        self.pitch = self.heading = 0.0
        self.path_m, self.labels = [(0.0, 0.0, 0.0)], []

    def step(self, label, nx, ny, nz):
        low, high = self.speed_range
        speed = min(max(self.speed + G * (nx - math.sin(self.pitch)) * self.step_s, low), high)
        mean_speed = (self.speed + speed) / 2
        pitched = G * (ny - math.cos(self.pitch)) * self.step_s / mean_speed
        turned = G * nz * self.step_s / (mean_speed * max(abs(math.cos(self.pitch)), 0.1))
        pitch, heading = self.pitch + pitched / 2, self.heading + turned / 2
        east, north, up = self.path_m[-1]
        move_m = mean_speed * self.step_s
        self.path_m.append(
            (
                east + move_m * math.cos(pitch) * math.cos(heading),
                north + move_m * math.cos(pitch) * math.sin(heading),
                up + move_m * math.sin(pitch),
            )
        )
        self.labels.append(label)
        self.speed = speed
        self.pitch += pitched
        self.heading += turned

    def load_towards(self, pitch, most):
        """The ny that closes on a pitch in about two seconds."""
        return math.cos(self.pitch) + min(
            max((pitch - self.pitch) * self.speed / G / 2, -most), most
        )


def _fly(rng, name, craft):
    load, side = rng.uniform(2.5, 7), rng.choice([-1, 1])
    thrust = rng.choice([0, 0.7, 1])  # the share of gravity's pull along the path that it cancels
    heading = craft.heading

    def step(ny, nz=0.0):
        craft.step(name, thrust * math.sin(craft.pitch), ny, nz)

    if name in ("level", "climb", "dive"):
        slope = {"level": 0, "climb": 1, "dive": -1}[name] * math.radians(_log_uniform(rng, 7, 70))
        for _ in range(int(rng.uniform(10, 30) / craft.step_s)):
            step(craft.load_towards(slope, load))
        while abs(craft.pitch) > math.radians(3):
            step(craft.load_towards(0, load))
    elif name in ("loop", "immelmann", "split_s"):
        while abs(craft.pitch) < math.pi * (2 if name == "loop" else 1):
            step(-load if name == "split_s" else load)
        craft.pitch, craft.heading = 0.0, heading + (0 if name == "loop" else math.pi)
    elif name == "barrel_roll":
        period_s = 2 * math.pi * math.radians(rng.uniform(15, 40)) * craft.speed / (G * load)
        for bank in np.arange(0, 2 * math.pi, 2 * math.pi * craft.step_s / period_s):
            step(math.cos(craft.pitch) + load * math.cos(bank), side * load * math.sin(bank))
    elif name == "combat_turn":
        slope, total = math.radians(rng.uniform(18, 45)), math.radians(rng.uniform(140, 190))
        while abs(craft.heading - heading) < total or craft.pitch > math.radians(3):
            rising = abs(craft.heading - heading) < 0.7 * total
            step(craft.load_towards(slope * rising, load), side * load)
    else:
        total, load = math.radians(_log_uniform(rng, 40, 400)), _log_uniform(rng, 0.8, 5)
        while abs(craft.heading - heading) < total:
            step(craft.load_towards(0, 1), load if name == "left_turn" else -load)


def flown(seed):
    rng = np.random.default_rng(seed)
    speed_m_s = rng.uniform(120, 320)
    craft = _PointMass(speed_m_s, (0.6 * speed_m_s, 1.3 * speed_m_s), step_s=0.04)
    durations_s = []
    for name in _programme(rng):
        before = len(craft.labels)
        _fly(rng, name, craft)
        durations_s.append((len(craft.labels) - before) * craft.step_s)
    time_s = np.arange(len(craft.labels)) * craft.step_s
    path_m = np.array(craft.path_m[1:])
    return _sampled(rng, time_s, path_m, craft.labels, speed_m_s, min(durations_s))


def wobbling(seed, steps=200):
    """Labels are the policy's intent, which the track follows only after some seconds."""
    rng = np.random.default_rng(seed)
    speed_range_m_s, most_nz = [((150, 300), 2), ((250, 400), 3)][rng.integers(2)]
    craft = _PointMass(np.mean(speed_range_m_s), speed_range_m_s, step_s=1.0)
    unsteadiness, memory, tremor = rng.uniform(0.3, 1.2), rng.uniform(-0.5, 0.7), np.zeros(2)
    intents = {
        "level": (0, 0),
        "climb": (1, 0),
        "dive": (-1, 0),
        "left_turn": (0, 1),
        "right_turn": (0, -1),
        "combat_turn": (1, rng.choice([-1, 1])),
    }
    while len(craft.labels) < steps:
        name = str(rng.choice(list(intents)))
        rise, side = intents[name]
        slope, nz = rise * math.radians(rng.uniform(15, 35)), side * rng.uniform(1, most_nz)
        course = craft.heading
        for _ in range(rng.integers(25, 70)):
            tremor = memory * tremor + rng.normal(0, unsteadiness * math.sqrt(1 - memory**2), 2)
            steer = nz or (course - craft.heading) * craft.speed / G / 4
            ny = np.clip(craft.load_towards(slope, 2) + tremor[0], -1.5, 2)
            craft.step(name, 5, ny, np.clip(steer + tremor[1], -most_nz, most_nz))
    track = Track("track", np.arange(steps, dtype=float), np.array(craft.path_m[:steps]))
    return LabelledTrack(track, np.array(craft.labels[:steps]))


def flat(seed):
    """A vehicle on a plane, in any unit of length, stepped 1 to 10 times a second."""
    rng = np.random.default_rng(seed)
    step_s, top_speed = rng.choice([0.1, 0.2, 0.5, 1.0]), _log_uniform(rng, 0.01, 1000)
    speed, heading, speeds, headings, labels = top_speed, rng.uniform(0, 2 * math.pi), [], [], []
    for _ in range(8):
        change = "slowing_down" if speed == top_speed else "speeding_up"
        name = str(rng.choice(["straight", "left_turn", "right_turn", change]))
        steps = int(rng.uniform(8, 25) / step_s)
        side = {"left_turn": 1, "right_turn": -1}.get(name, 0)
        target = {"slowing_down": 0.4 * top_speed, "speeding_up": top_speed}.get(name, speed)
        turned = side * math.radians(_log_uniform(rng, 40, 360))
        speeds += list(np.linspace(speed, target, steps))
        headings += list(np.linspace(heading, heading + turned, steps))
        labels += [name] * steps
        speed, heading = target, heading + turned
    path = np.cumsum(np.array(speeds) * np.exp(1j * np.array(headings)) * step_s)
    position = np.column_stack([path.real, path.imag, np.zeros(len(path))])
    return LabelledTrack(Track("track", np.arange(len(path)) * step_s, position), np.array(labels))
