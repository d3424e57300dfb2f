import math
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

from envs import simd
from envs.simd import select, worlds_first

RNG = np.random.default_rng(0)
# Called from Python, these would run uncompiled.
sin_cos = njit(lambda angle: simd.sin_cos(angle))
atan2 = njit(lambda y, x: simd.atan2(y, x))
logistic = njit(lambda value: simd.logistic(value))


def test_sin_cos():
    angles = [*RNG.uniform(-20, 20, 2000), *(np.arange(-8, 9) * math.pi / 4)]
    got = np.array([sin_cos(angle) for angle in angles]).T
    np.testing.assert_allclose(got, [np.sin(angles), np.cos(angles)], 0, 2e-15)
    assert sin_cos(0.0) == (0.0, 1.0)  # or level flight would drift


def test_atan2():
    points = RNG.normal(size=(2000, 2)) * 10 ** RNG.uniform(-3, 5, (2000, 2))
    points = [*points, *((y, x) for y in (-1.0, 0.0, 1.0) for x in (-1.0, 0.0, 1.0))]
    expected = [math.atan2(*point) for point in points]
    np.testing.assert_allclose([atan2(*point) for point in points], expected, 0, 2e-15)


def test_logistic():
    values = np.linspace(-60, 60, 1201)
    np.testing.assert_allclose([logistic(x) for x in values], 1 / (1 + np.exp(-values)), 0, 1e-8)


@pytest.mark.parametrize("worlds", [[0, 1, 2], [2, 1, 0], [0, 0, 2], [0, 1], [0, 1, 2, 0], []])
def test_select(worlds):
    table = np.arange(6.0).reshape(2, 3)
    np.testing.assert_array_equal(select(table, np.array(worlds, np.int64)), table[:, worlds])


@pytest.mark.parametrize("worlds", [1, 16, 37])
def test_worlds_first(worlds):
    table = RNG.random((2, 3, worlds), np.float32)
    np.testing.assert_array_equal(worlds_first(table), table.transpose(2, 0, 1))


def test_a_cached_kernel_follows_a_change_in_what_it_calls(tmp_path):
    caller = tmp_path / "caller.py"
    caller.write_text(
        "from envs.compiling import kernel\n"
        "from callee import answer\n"
        "@kernel\ndef asked(): return answer()\n"
        "print(asked(), len(asked.stats.cache_hits))\n"
    )

    def run(answer):
        source = f"from envs.compiling import inlined\n@inlined\ndef answer(): return {answer}\n"
        (tmp_path / "callee.py").write_text(source)
        return subprocess.check_output([sys.executable, caller], text=True).split()

    assert [run(1), run(1), run(22)] == [["1", "0"], ["1", "1"], ["22", "0"]]
