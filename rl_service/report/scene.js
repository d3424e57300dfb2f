// What the replays of a game with a scene have in common: in 3-D, and from above.

const MOST_NAMED_UNITS = 8;
const TRAIL_FRACTION_IN_A_CROWD = 0.15;

class ScenePlot {
  constructor(replay) {
    this.replay = replay;
    this.scene = replay.scene;
    this.extent = extent(this.scene);
    [this.metres, this.unit] = this.extent[0][1] - this.extent[0][0] >= 2000 ? [1000, "km"] : [1, "m"];
    this.crowded = this.scene.units.length > MOST_NAMED_UNITS;
  }

  notes() {
    return [
      this.scene.units.some((unit) => unit.radar_range_m) && "Fans show what the sensors cover.",
      this.scene.scenery.some((disc) => disc.kind === "obstacle") && "Grey discs are obstacles.",
    ];
  }

  draw(step, decision) {
    const units = this.scene.units.map((unit) => ({
      ...unit, ...poseAt(this.scene, unit, step),
      alive: step < unit.last_step, chosen: unit.name === decision?.agent,
    }));
    const traces = [
      ...this.manoeuvreTraces(units, step),
      ...[...Map.groupBy(units, (unit) => unit.team)].flatMap(([team, members]) =>
        this.teamTraces(members, teamColour(this.scene, team), step)),
      this.decisionTrace(decision),
    ];
    return drawPlot(traces, { uirevision: this.replay.id, hovermode: "closest", ...this.layout() });
  }

  // `lines` is a list of lists of points, drawn as one trace with gaps.
  trace(lines, style) {
    const points = lines.flatMap((line) => (style.mode ? line : [...line, null]));
    const [x, y, z] = [0, 1, 2].map((axis) => points.map((point) => point && point[axis] / this.metres));
    return { x, y, z, type: this.type, mode: "lines", hoverinfo: "skip", ...style };
  }

  // The track of each manoeuvre so far, grouped by the manoeuvre's colour.
  flown(units, step) {
    const stretches = units.flatMap((unit) => this.replay.timelines
      .find((timeline) => timeline.unit === unit.name).segments
      .filter(([start]) => start < step)
      .map(([start, end, name]) => ({ name, points: path(this.scene, unit, start, Math.min(end, step)) })));
    return [...Map.groupBy(stretches, ({ name }) => manoeuvreColour(name))]
      .map(([color, alike]) => [color, alike.map(({ points }) => points)]);
  }

  teamTraces(units, color, step) {
    const { scene, crowded, sizes } = this;
    const fans = units.filter((unit) => unit.alive && unit.radar_range_m).map((unit) => radarFan(unit, unit));
    const trailStart = crowded ? Math.max(0, step - TRAIL_FRACTION_IN_A_CROWD * this.replay.steps) : 0;
    const toCome = units.filter((unit) => !crowded || unit.chosen).map((unit) => path(scene, unit, step, Infinity));
    const trails = units.map((unit) => path(scene, unit, trailStart, step));
    const at = (some) => some.map((unit) => [unit.position]);
    const label = (unit) => plotText(unit.name) + (unit.alive ? "" : " (out)");
    return [
      ...this.fanTraces(fans, color),
      this.trace(toCome, { line: { color, width: sizes.toCome }, opacity: 0.5 }),
      this.trace(trails, { line: { color, width: sizes.trail } }),
      ...this.unitTraces(units.filter((unit) => unit.alive), color),
      this.trace(at(units.filter((unit) => !unit.alive)), {
        mode: "markers", marker: { color, symbol: this.lostSymbol, size: sizes.lost },
      }),
      this.trace(at(units), {
        name: "units", mode: "markers+text", marker: { size: sizes.labelGap, color: "rgba(0,0,0,0)" },
        text: units.map((unit) => (crowded && !unit.chosen ? "" : label(unit))),
        textposition: this.labelPlaces(units), textfont: { color: BRIGHT, size: 13 },
        hovertext: units.map(label), hoverinfo: "text",
      }),
    ];
  }

  // The shown decision, and in a small scene the others, which can be clicked.
  decisionTrace(shown) {
    const marks = this.replay.decisions.flatMap((decision, index) => {
      const unit = this.scene.units.find((each) => each.name === decision.agent);
      return unit && (decision === shown || !this.crowded) ? [{ decision, index, unit }] : [];
    });
    const either = (own, others) => marks.map(({ decision }) => (decision === shown ? own : others));
    return this.trace(marks.map(({ unit, decision }) => [poseAt(this.scene, unit, decision.step).position]), {
      name: "decisions", mode: "markers", customdata: marks.map(({ index }) => index), hoverinfo: "text",
      hovertext: marks.map(({ decision }) => plotText(`${decision.agent}: ${decision.old} → ${decision.new}`)),
      marker: {
        symbol: either("circle-open", "diamond"), size: either(this.sizes.shown, this.sizes.decision),
        color: BRIGHT, opacity: 0.9, line: { width: 0 },
      },
    });
  }

  axis(index, name) {
    const range = this.extent[index].map((metres) => metres / this.metres);
    const title = { text: `${name} (${this.unit})`, standoff: 6 };
    return { range, title, gridcolor: GRID, zeroline: false, tickangle: 0 };
  }
}
