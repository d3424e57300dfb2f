// Where units are, and what they cover. A point is [east, north, up] in metres.

const FAN_POINTS = 24;

function poseAt(scene, unit, step) {
  const clamped = Math.min(step, unit.last_step, scene.frames.at(-1));
  const next = Math.max(1, scene.frames.findIndex((frame) => frame >= clamped));
  const part = (clamped - scene.frames[next - 1]) / (scene.frames[next] - scene.frames[next - 1]);
  const mix = (from, to) => from + (to - from) * part;
  const [from, to] = unit.position_m.slice(next - 1, next + 1);
  const heading = mix(unit.heading_rad[next - 1], unit.heading_rad[next]);
  const climb = mix(unit.climb_rad[next - 1], unit.climb_rad[next]);
  return {
    position: from.map((value, axis) => mix(value, to[axis])),
    heading,
    ahead: [Math.cos(climb) * Math.cos(heading), Math.cos(climb) * Math.sin(heading), Math.sin(climb)],
    left: [-Math.sin(heading), Math.cos(heading), 0],
  };
}

function path(scene, unit, first, last) {
  const end = Math.min(last, unit.last_step);
  const inside = unit.position_m.filter((_, at) => scene.frames[at] > first && scene.frames[at] < end);
  return [poseAt(scene, unit, first).position, ...inside, poseAt(scene, unit, end).position];
}

// The radar cone, as its wings-level section: a whole cone would hide the tracks inside it.
function radarFan(unit, { position, ahead, left }) {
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
  const longest = Math.max(east, north, 2 * up) || 1;
  const leastSpans = [longest, 0.6 * longest, 0.05 * longest];
  return ranges.map(([low, high], axis) => {
    const margin = Math.max((axis < 2 ? 0.06 * longest : 0.2 * up), (leastSpans[axis] - (high - low)) / 2);
    return [axis < 2 ? low - margin : Math.max(low - margin, Math.min(0, low)), high + margin];
  });
}
