"""The rules of teaming in plain Python, with the default numbers and no code from the product."""

import math

G = 9.81
LEAD = {
    "loads": ((-1, 5), (-1.5, 2), (-3, 3)),
    "speed": (250, 400),
    "missile": 100e3,
    "radar": 50e3,
}
WINGMAN = {
    "loads": ((-1, 5), (-1.5, 1.5), (-2, 2)),
    "speed": (150, 300),
    "missile": 10e3,
    "radar": 20e3,
}
BLUE = {
    "loads": ((-1, 5), (-1.5, 3), (-3, 3)),
    "speed": (250, 400),
    "missile": 100e3,
    "radar": 55e3,
}


def clip(value, bounds):
    return min(max(value, bounds[0]), bounds[1])


def fly(state, loads, kind, dt=1.0):
    x, y, h, v, theta, psi = state
    nx, ny, nz = map(clip, loads, kind["loads"])
    v2 = clip(v + G * (nx - math.sin(theta)) * dt, kind["speed"])
    mean = (v + v2) / 2
    theta2 = theta + G * (ny - math.cos(theta)) * dt / mean
    psi2 = psi + G * nz * dt / (mean * max(math.cos(theta), 0.1))
    east, north, up = direction((theta + theta2) / 2, (psi + psi2) / 2)
    if abs(theta2) > math.pi / 2:
        theta2, psi2 = math.copysign(math.pi, theta2) - theta2, psi2 + math.pi
    run = mean * dt
    return [x + run * east, y + run * north, h + run * up, v2, theta2, psi2 % math.tau]


def direction(theta, psi):
    return math.cos(theta) * math.cos(psi), math.cos(theta) * math.sin(psi), math.sin(theta)


def distance(first, second):
    return math.dist(first[:3], second[:3])


def off_nose(own, other):
    along = sum(n * (b - a) for n, a, b in zip(direction(*own[4:]), own, other, strict=False))
    return math.acos(clip(along / distance(own, other), (-1, 1)))


def outside(state):
    return max(abs(state[0]), abs(state[1])) > 100e3 or not 1e3 <= state[2] <= 20e3


def manoeuvres(state, kind):
    steady = [math.sin(state[4]), math.cos(state[4]), 0.0]
    options = [steady]
    for axis in (0, 2, 1):
        for limit in reversed(kind["loads"][axis]):
            options.append([limit if index == axis else steady[index] for index in range(3)])
    return options


def minmax(blue, target, kind):
    replies = [fly(target, loads, kind) for loads in manoeuvres(target, kind)]

    def worst(loads):
        moved = fly(blue, loads, BLUE)
        z = moved[2] + 10 * moved[3] * math.sin(moved[4])
        penalty = (max(1500 - z, 0) + max(z - 19500, 0)) / 100
        return (
            min(-off_nose(moved, r) / math.pi - distance(moved, r) / 1e4 for r in replies) - penalty
        )

    return max(manoeuvres(blue, BLUE), key=worst)


class Engagement:
    def __init__(self, rows, opponent):
        *self.reds, self.blue = [list(row) for row in rows]
        self.kinds = [LEAD] + [WINGMAN] * (len(self.reds) - 1)
        self.opponent = opponent
        self.alive = [True] * len(self.reds)
        self.held = [0] * len(self.reds)
        self.blue_held = self.steps = 0

    def blue_loads(self, living):
        if self.opponent == "minmax":
            target = min(living, key=lambda red: distance(self.blue, self.reds[red]))
            return minmax(self.blue, self.reds[target], self.kinds[target])
        return math.sin(self.blue[4]), math.cos(self.blue[4]), 2 * (self.opponent == "circle")

    def step(self, loads):
        """The outcome, or None."""
        living = [red for red, alive in enumerate(self.alive) if alive]
        blue = self.blue = fly(self.blue, self.blue_loads(living), BLUE)
        for red in living:
            self.reds[red] = fly(self.reds[red], loads[red], self.kinds[red])
        in_range = on_radar = False
        for red in living:
            own, kind = self.reds[red], self.kinds[red]
            d = distance(own, blue)
            held = 1e3 <= d < 55e3 and off_nose(blue, own) < math.pi / 6
            self.held[red] = self.held[red] + 1 if held else 0
            in_range |= 1e3 <= d < kind["missile"]
            on_radar |= d < kind["radar"] and off_nose(own, blue) < math.pi / 6
            hit = any(distance(own, self.reds[mate]) <= 100 for mate in living if mate != red)
            self.alive[red] = not (self.held[red] >= 5 or hit or outside(own))
        self.blue_held = self.blue_held + 1 if in_range and on_radar else 0
        self.steps += 1
        endings = {
            "loss": not self.alive[0],
            "win": self.blue_held >= 5,
            "driven_out": outside(blue),
            "timeout": self.steps >= 300,
        }
        return next((name for name, applies in endings.items() if applies), None)
