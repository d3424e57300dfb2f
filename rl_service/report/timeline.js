// A strip of manoeuvres for each unit, with a diamond at each key decision.

const CHARACTER_PX = 5.5;
const MARKER_PX = 16;

function showTimelines(replay, { seek, select }) {
  const along = (step) => percent(Math.min(step, replay.steps) / replay.steps);
  const stepPx = byId("ticks").clientWidth / replay.steps;

  function stretch(start, end, name, className, background) {
    const steps = Math.max(0, Math.min(end, replay.steps) - start);
    const fits = steps * stepPx > name.length * CHARACTER_PX + MARKER_PX;
    const title = `${name}, from ${clockText(replay, start)}`;
    const style = { left: along(start), width: along(steps), background };
    return element("div", { className, title, style }, fits ? name : "");
  }

  const markers = replay.decisions.map((decision, index) => element("button", {
    className: "marker", title: decision.sentence, style: { left: along(decision.step) },
    onclick: (event) => { event.stopPropagation(); select(index); },
  }));

  const lane = ({ unit, segments }) => {
    const { team, last_step: lastStep = segments.at(-1)[1] } =
      replay.scene?.units.find((each) => each.name === unit) ?? {};
    const segment = ([start, end, name]) =>
      stretch(start, Math.min(end, lastStep), name, "segment", manoeuvreColour(name));
    const onclick = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      seek(Math.round(((clientX - left) / width) * replay.steps));
    };
    const own = markers.filter((_, at) => replay.decisions[at].agent === unit);
    const dense = own.length * 2 * MARKER_PX > stepPx * replay.steps;
    return element("div", { className: dense ? "lane dense" : "lane" },
      element("div", { className: "name clipped", title: unit },
        team === undefined ? "" : swatch(teamColour(replay.scene, team)), unit),
      element("div", { className: "strip", onclick },
        ...segments.map(segment), stretch(lastStep, replay.steps, "out", "segment out", "none"), ...own));
  };

  byId("timelines").replaceChildren(...replay.timelines.map(lane));
  byId("timelines").classList.toggle("crowded", replay.timelines.length > MOST_NAMED_UNITS);
  byId("ticks").replaceChildren(...tickSteps(replay).map((step) =>
    element("span", { style: { left: along(step) } }, clockText(replay, step))));
  const names = new Set(replay.timelines.flatMap(({ segments }) => segments.map((each) => each[2])));
  byId("legend").replaceChildren(
    element("span", {}, "◇ key decision (click one)"),
    ...[...names].sort().map((name) => element("span", {}, swatch(manoeuvreColour(name)), name)));
  return markers;
}

function tickSteps({ steps }) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(steps / 8)));
  const stride = [1, 2, 5, 10].map((factor) => factor * power).find((each) => steps / each <= 8);
  return Array.from({ length: Math.floor(steps / stride) + 1 }, (_, tick) => tick * stride);
}
