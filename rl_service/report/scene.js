// The replay of a game with a scene: in 3-D, or from above.

const hasWebGl = Boolean(document.createElement("canvas").getContext("webgl"));
const FAN_POINTS = 24;
const MOST_NAMED_UNITS = 8;
const TRAIL_FRACTION_IN_A_CROWD = 0.15;

function poseAt(scene, unit, step) {
  const clamped = Math.min(step, unit.last_step, scene.frames.at(-1));
  const next = Math.max(1, scene.frames.findIndex((frame) => frame >= clamped));
  const part = (clamped - scene.frames[next - 1]) / (scene.frames[next] - scene.frames[next - 1]);
  const mix = (from, to) => from + (to - from) * part;
  const [from, to] = unit.position_m.slice(next - 1, next + 1);
  return {
    position: from.map((value, axis) => mix(value, to[axis])),
    heading: mix(unit.heading_rad[next - 1], unit.heading_rad[next]),
    climb: mix(unit.climb_rad[next - 1], unit.climb_rad[next]),
  };
}

function path(scene, unit, first, last) {
  const end = Math.min(last, unit.last_step);
  const inside = unit.position_m.filter((_, at) => scene.frames[at] > first && scene.frames[at] < end);
  return [poseAt(scene, unit, first).position, ...inside, poseAt(scene, unit, end).position];
}

// The radar cone, as its wings-level section: a whole cone would hide the tracks inside it.
function radarFan(unit, { position, heading, climb }) {
  const ahead = [Math.cos(climb) * Math.cos(heading), Math.cos(climb) * Math.sin(heading), Math.sin(climb)];
  const left = [-Math.sin(heading), Math.cos(heading), 0];
  const rim = Array.from({ length: FAN_POINTS + 1 }, (_, point) => {
    const angle = unit.radar_half_angle_rad * (2 * point / FAN_POINTS - 1);
    return position.map((value, axis) =>
      value + unit.radar_range_m * (ahead[axis] * Math.cos(angle) + left[axis] * Math.sin(angle)));
  });
  return unit.radar_half_angle_rad < 3.14 ? [position, ...rim, position] : rim;
}

// What the axes cover: a flat game's whole field, or the part of the airspace that was used.
function extent(scene) {
  if (scene.flat) return scene.low_m.map((low, axis) => [low, scene.high_m[axis]]);
  const points = scene.units.flatMap((unit) => unit.position_m);
  const ranges = [0, 1, 2].map((axis) => points.map((point) => point[axis]))
    .map((values) => [Math.min(...values), Math.max(...values)]);
  const [east, north, up] = ranges.map(([low, high]) => high - low);
  const longest = Math.max(east, north, 1.5 * up) || 1;
  const leastSpans = [longest, 0.7 * longest, 0.05 * longest];
  return ranges.map(([low, high], axis) => {
    const margin = Math.max((axis < 2 ? 0.07 * longest : 0.25 * up), (leastSpans[axis] - (high - low)) / 2);
    return [axis < 2 ? low - margin : Math.max(low - margin, Math.min(0, low)), high + margin];
  });
}

class ScenePlot {
  constructor(replay) {
    this.replay = replay;
    this.scene = replay.scene;
    this.views = this.scene.flat || !hasWebGl ? [] : ["3-D", "From above"];
    this.extent = extent(this.scene);
    [this.metres, this.unit] = this.extent[0][1] - this.extent[0][0] >= 2000 ? [1000, "km"] : [1, "m"];
    const [east, north, up] = this.extent.map(([low, high]) => high - low);
    const scale = 1.8 / Math.max(east, north, 1.8 * up);
    this.aspect = { x: east * scale, y: north * scale, z: Math.max(0.5, up * scale) };
    this.heightStretch = this.aspect.z / (up * scale);
    this.crowded = this.scene.units.length > MOST_NAMED_UNITS;
  }

  draw(step, decision, view) {
    this.solid = this.views[view] === "3-D";
    const teams = Map.groupBy(this.scene.units, (unit) => unit.team);
    const traces = [...teams].flatMap(([team, units]) =>
      this.teamTraces(units, teamColour(this.scene, team), step, decision));
    traces.push(this.decisionTrace(decision));
    const layout = {
      margin: { l: 0, r: 0, t: 0, b: 0 }, font: PLOT_FONT, showlegend: false, hovermode: "closest",
      uirevision: this.replay.id, ...(this.solid ? this.solidAxes() : this.flatAxes()),
    };
    return Plotly.react("plot", traces, layout, PLOT_CONFIG);
  }

  note(view) {
    const solid = this.views[view] === "3-D";
    return [
      this.scene.units.some((unit) => unit.radar_range_m) && "Shaded fans show what the sensors cover.",
      this.scene.scenery.some((disc) => disc.kind === "obstacle") && "Grey discs are obstacles.",
      solid && this.heightStretch > 1.05 && `Height is stretched ${this.heightStretch.toFixed(1)} times.`,
      solid && "Drag to turn.",
    ].filter(Boolean).join(" ");
  }

  // `lines` is a list of lists of points, drawn as one trace with gaps.
  trace(lines, style) {
    const points = lines.flatMap((line) => (style.mode ? line : [...line, null]));
    const [x, y, z] = [0, 1, 2].map((axis) => points.map((point) => point && point[axis] / this.metres));
    const kind = this.solid ? { type: "scatter3d", z } : { type: "scatter", cliponaxis: false };
    return { x, y, mode: "lines", hoverinfo: "skip", ...kind, ...style };
  }

  teamTraces(units, color, step, decision) {
    const { scene, solid, crowded } = this;
    const poses = units.map((unit) => poseAt(scene, unit, step));
    const alive = units.map((unit) => step < unit.last_step);
    const chosen = units.map((unit) => unit.name === decision?.agent);
    const tracks = (first, last) => units.map((unit) => path(scene, unit, first, last));
    const fans = units.flatMap((unit, at) =>
      alive[at] && unit.radar_range_m ? [radarFan(unit, poses[at])] : []);
    const trailStart = crowded ? Math.max(0, step - TRAIL_FRACTION_IN_A_CROWD * this.replay.steps) : 0;
    const whole = tracks(0, Infinity).filter((_, at) => !crowded || chosen[at]);
    const [size, lostSize] = solid ? [12, 6] : crowded ? [11, 7] : [16, 10];
    const label = (unit, at) => plotText(unit.name) + (alive[at] ? "" : " (out)");
    return [
      ...this.fanTraces(fans, color),
      ...(solid ? this.groundTraces(tracks(0, step), poses) : []),
      this.trace(whole, { line: { color, width: solid ? 3 : 1.5 }, opacity: 0.45 }),
      this.trace(tracks(trailStart, step), { line: { color, width: solid ? 6 : crowded ? 1.2 : 2.5 } }),
      this.trace(poses.map((pose) => [pose.position]), {
        name: "units", mode: "markers+text", textposition: "top center", textfont: { color: INK, size: 13 },
        text: units.map((unit, at) => (crowded && !chosen[at] ? "" : label(unit, at))),
        hovertext: units.map(label), hoverinfo: "text",
        marker: {
          color, opacity: 1, line: { width: 0 },
          size: alive.map((is) => (is ? size : lostSize)),
          symbol: alive.map((is) => (is ? (solid ? "circle" : "arrow") : "x")),
          angle: poses.map((pose) => 90 - (pose.heading * 180) / Math.PI),
        },
      }),
    ];
  }

  fanTraces(fans, color) {
    const outline = { line: { color: `${color}${this.crowded ? "22" : "66"}`, width: 1 } };
    const fill = { fill: "toself", fillcolor: `${color}${this.crowded ? "08" : "12"}` };
    if (!this.solid) return [this.trace(fans, { ...outline, ...fill })];
    const [i, j, k] = [[], [], []];
    let first = 0;
    for (const fan of fans) {
      for (let point = 1; point < fan.length - 1; point++) {
        i.push(first), j.push(first + point), k.push(first + point + 1);
      }
      first += fan.length;
    }
    const lighting = { ambient: 1, diffuse: 0, specular: 0 };
    const mesh = { type: "mesh3d", mode: "mesh", i, j, k, color, opacity: 0.09, lighting };
    return [this.trace(fans, mesh), this.trace(fans, { line: { color, width: 1 }, opacity: 0.4 })];
  }

  // Shadows and plumb lines, without which height and distance look alike.
  groundTraces(tracks, poses) {
    const [floor, ceiling] = this.extent[2];
    const onGround = ([east, north]) => [east, north, floor + (ceiling - floor) / 500];
    const plumbs = poses.map(({ position }) => [position, onGround(position)]);
    const shadows = tracks.map((track) => track.map(onGround));
    return [this.trace([...shadows, ...plumbs], { line: { color: "#aab4c3", width: 2 } })];
  }

  decisionTrace(decision) {
    const unit = this.scene.units.find((each) => each.name === decision?.agent);
    const marker = { symbol: "diamond-open", color: INK, size: this.solid ? 8 : 20, line: { width: 2 } };
    const points = unit ? [[poseAt(this.scene, unit, decision.step).position]] : [];
    return this.trace(points, { mode: "markers", marker });
  }

  axis(index, name) {
    const range = this.extent[index].map((metres) => metres / this.metres);
    return { range, title: { text: `${name} (${this.unit})` }, gridcolor: GRID, zeroline: false };
  }

  solidAxes() {
    const axis = (index, name) => ({ ...this.axis(index, name), showspikes: false, nticks: 6 });
    return {
      scene: {
        xaxis: axis(0, "east"), yaxis: axis(1, "north"),
        zaxis: { ...axis(2, "height"), nticks: 4, showbackground: true, backgroundcolor: "#f3f5f9" },
        aspectmode: "manual",
        aspectratio: this.aspect,
        camera: { eye: { x: -0.4, y: -1.8, z: 0.8 }, center: { x: 0, y: 0, z: -0.3 } },
      },
    };
  }

  flatAxes() {
    const frame = { constrain: "domain", automargin: true, showline: true, mirror: true, linecolor: "#aab4c3" };
    const circle = ({ kind, east_m, north_m, radius_m }) => ({
      type: "circle", layer: "between", line: { width: 0 },
      x0: (east_m - radius_m) / this.metres, x1: (east_m + radius_m) / this.metres,
      y0: (north_m - radius_m) / this.metres, y1: (north_m + radius_m) / this.metres,
      fillcolor: kind === "base" ? "#9adbb4" : "#c3cbd8",
    });
    const baseLabel = ({ east_m, north_m, radius_m }) => ({
      text: "base", x: east_m / this.metres, y: (north_m - radius_m) / this.metres,
      yanchor: "top", showarrow: false, font: { color: "#12897b" },
    });
    return {
      margin: { l: 50, r: 20, t: 20, b: 40 },
      xaxis: { ...this.axis(0, "east"), ...frame },
      yaxis: { ...this.axis(1, "north"), ...frame, scaleanchor: "x" },
      shapes: this.scene.scenery.map(circle),
      annotations: this.scene.scenery.filter((disc) => disc.kind === "base").map(baseLabel),
    };
  }
}
