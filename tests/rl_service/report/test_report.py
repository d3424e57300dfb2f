"""The report, in a real Chromium."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import rl_service
from rl_service.explain import explain, presentation
from tests.rl_service.explain.restless import restless
from tests.rl_service.explain.toys import Approach, Signals, record

HOSTILE = "</script><img src=//127.0.0.1:9/x onerror=alert(1)><a href='x'>{{7*7}}</a>&amp;"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--enable-unsafe-swiftshader"],  # WebGL without a GPU
        )
        yield chromium
        chromium.close()


@pytest.fixture
def report(browser):
    """Explains a folder and opens its report, which must not err, alert or fetch anything."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    page.set_default_timeout(60_000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda each: each.url.endswith("report.html") or faults.append(each.url))

    def open_report(episodes, **options):
        summary = explain(episodes, workers=0, track=False, trust_code=True, **options)
        page.goto(Path(summary.report).as_uri())
        return page, pd.read_parquet(Path(summary.tables, "decisions"))

    yield open_report
    page.close()
    assert not faults


def await_unit_at(page, east):
    """Until the first unit is drawn there."""
    page.wait_for_function(
        """east => Math.abs(document.getElementById("plot").data
            ?.find(trace => trace.name === "units")?.x[0] - east) < 0.01""",
        arg=east,
    )


def test_scrub_then_click_a_decision_and_read_it(report, tmp_path):
    rl_service.evaluate(restless("teaming"), episodes=4, record=tmp_path)
    page, decisions = report(tmp_path)
    opened = page.locator("tr[aria-current=true] code").inner_text()
    decisions = decisions[decisions.episode_id == opened]
    steps = pd.read_parquet(tmp_path / "steps").query("episode_id == @opened")
    east_km = steps["pose/lead/east_m"].to_numpy() / 1000
    expect(page.locator("#plot canvas").first).to_be_visible()

    page.locator("#scrubber").fill("3")
    expect(page.locator("#clock")).to_have_text("3 s")
    await_unit_at(page, east_km[3])

    wanted = decisions[decisions.sentence != page.locator("#sentence").inner_text()].iloc[-1]
    page.get_by_title(wanted.sentence, exact=True).click()
    expect(page.locator("#sentence")).to_have_text(wanted.sentence)
    expect(page.locator("#clock")).to_have_text(f"{wanted.time_s:g} s")
    await_unit_at(page, east_km[wanted.step])

    page.locator("#outputs button").last.click()
    values = page.locator("#bars .value").evaluate_all("all => all.map(v => v.firstChild.data)")
    rounding = 0.5 * 10 ** -len(values[0].partition(".")[2])
    shown = sum(float(value.replace("−", "-")) for value in values)
    assert shown == pytest.approx(wanted.after[-1] - wanted.before[-1], abs=len(values) * rounding)
    expect(page.locator("#bars .whisker").first).to_be_attached()

    page.get_by_role("button", name="From above").click()
    page.locator("#scrubber").fill("0")
    page.get_by_role("button", name="Play", exact=True).click()
    await_unit_at(page, east_km[-1])


def test_names_stay_text(report, tmp_path):
    game = Approach(1, agent=HOSTILE, gap=f"the {HOSTILE} gap")
    page, decisions = report(record(tmp_path, game, 1, opponent=HOSTILE))
    expect(page.locator("#sentence")).to_have_text(decisions.sentence[0])
    for place in ["#sentence", "#switch", "#bars", "#timelines", "#ranking", "#episode", "#plot"]:
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("main img, main a").count() == 0


@pytest.mark.parametrize("limit", [("REPLAYS", 2), ("REPLAY_CHARACTERS", 1)])
def test_a_large_batch_has_an_index_and_replays_some_of_each_outcome(
    report, tmp_path, monkeypatch, limit
):
    monkeypatch.setattr(presentation, *limit)
    page, _ = report(record(tmp_path, Approach(10), 30), ranking_steps=1)
    expect(page.locator("#page")).to_have_text("1–12 of 30")
    expect(page.locator("#episode option")).to_have_count(2)
    for outcome in ["late", "through"]:
        page.locator("#outcome").select_option(outcome)
        page.get_by_role("button", name="replay").click()
        expect(page.locator("#episode option:checked")).to_have_text(re.compile(f"{outcome}$"))


def test_a_game_with_no_scene_shows_its_actions(report, tmp_path):
    page, _ = report(record(tmp_path, Signals(1), 1))
    expect(page.locator("#plot")).to_contain_text("Actions of driver")
    page.locator(".marker").first.click()
    expect(page.locator("#bars .row").first).to_contain_text("top right of image")
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page.locator("#clock")).to_have_text("step 25")
    expect(page.locator("#sentence")).to_contain_text("go was no longer allowed")
