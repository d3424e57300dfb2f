// A scene in 3-D. Lengths in the drawing are in Plotly's units, in which the plot is 2 high.

const hasWebGl = Boolean(document.createElement("canvas").getContext("webgl"));
const EYE = { x: -0.5, y: -1.8, z: 0.85 };
const LEAST_HEIGHT = 0.25; // of the box's width
const DART_SIZE = 0.065;
// Ahead, left and up: the nose, then the wing tips, the tail and the fin.
const DART = [[1.1, 0, 0], [-0.8, 0.75, 0], [-0.8, -0.75, 0], [-0.4, 0, 0], [-0.8, 0, 0.5]];
const DART_FACES = [[0, 1, 3], [0, 3, 2], [0, 3, 4]];

class SolidPlot extends ScenePlot {
  name = "3-D";
  type = "scatter3d";
  lostSymbol = "square"; // in 3-D a cross is an emoji, which not every system has
  sizes = { toCome: 2.5, trail: 6, lost: 8, labelGap: 26, shown: 30, decision: 6 };

  constructor(replay) {
    super(replay);
    const spans = this.extent.map(([low, high]) => high - low);
    const [east, north, up] = [spans[0], spans[1], Math.max(spans[2], LEAST_HEIGHT * spans[0])];
    // As large as fits, with room for the labels, when seen from EYE.
    const width = (2 * byId("plot").clientWidth) / byId("plot").clientHeight;
    const scale = Math.min((width - 0.35) / (0.96 * east + 0.27 * north), 1.9 / (0.11 * east + 0.4 * north + 0.91 * up));
    this.box = [east, north, up].map((span) => span * scale);
    this.metresPerUnit = spans.map((span, axis) => span / this.box[axis]);
  }

  notes() {
    const stretch = this.metresPerUnit[0] / this.metresPerUnit[2];
    return [
      ...super.notes(), "Curtains have their manoeuvre's colour.",
      stretch > 1.05 && `Height is stretched ${stretch.toFixed(1)} times.`, "Drag to turn.",
    ];
  }

  // `faces` gives the triangles of one of the `shapes`, each as three indices into it.
  mesh(shapes, faces, style) {
    let count = 0;
    const triangles = shapes.flatMap((shape) => {
      const first = count;
      count += shape.length;
      return faces(shape).map((face) => face.map((corner) => first + corner));
    });
    const [i, j, k] = [0, 1, 2].map((corner) => triangles.map((face) => face[corner]));
    const lighting = { ambient: 1, diffuse: 0, specular: 0 };
    return this.trace(shapes, { type: "mesh3d", mode: "mesh", i, j, k, lighting, ...style });
  }

  // A curtain down to the ground, without which height and distance look alike.
  manoeuvreTraces(units, step) {
    const [floor, ceiling] = this.extent[2];
    const onGround = ([east, north]) => [east, north, floor + (ceiling - floor) / 500];
    const strip = (curtain) => curtain.slice(2).map((_, at) => [at, at + 1, at + 2]);
    const curtains = this.flown(units, step).map(([color, lines]) => this.mesh(
      lines.map((line) => line.flatMap((point) => [point, onGround(point)])), strip, { color, opacity: 0.34 }));
    const shadows = units.map((unit) => [...path(this.scene, unit, 0, step).map(onGround), unit.position]);
    return [...curtains, this.trace(shadows, { line: { color: "#66779b", width: 2 } })];
  }

  fanTraces(fans, color) {
    const wedges = (fan) => fan.slice(2).map((_, at) => [0, at + 1, at + 2]);
    return [
      this.mesh(fans, wedges, { color, opacity: 0.1 }),
      this.trace(fans, { line: { color, width: 1.5 }, opacity: 0.55 }),
    ];
  }

  unitTraces(units, color) {
    const dart = ({ position, ahead, left }) => {
      const stretched = ahead.map((part, axis) => part / this.metresPerUnit[axis]);
      const nose = stretched.map((part) => part / Math.hypot(...stretched));
      const up = [-nose[2] * left[1], nose[2] * left[0], nose[0] * left[1] - nose[1] * left[0]];
      return DART.map(([forward, aside, above]) => position.map((value, axis) => value +
        DART_SIZE * this.metresPerUnit[axis] * (forward * nose[axis] + aside * left[axis] + above * up[axis])));
    };
    const darts = units.map(dart);
    const outlines = darts.map((points) => [0, 1, 3, 2, 0, 4, 3].map((corner) => points[corner]));
    return [
      this.mesh(darts, () => DART_FACES, { color }),
      this.trace(outlines, { line: { color: BRIGHT, width: 1.5 } }),
    ];
  }

  labelPlaces() {
    return "top center";
  }

  layout() {
    const axis = (index, name) => ({ ...this.axis(index, name), showspikes: false, nticks: 7, showbackground: false });
    const [x, y, z] = this.box;
    return {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      scene: {
        xaxis: axis(0, "east"), yaxis: axis(1, "north"),
        zaxis: { ...axis(2, "height"), nticks: 4, showbackground: true, backgroundcolor: FLOOR },
        aspectmode: "manual",
        aspectratio: { x, y, z },
        camera: { eye: EYE, center: { x: -0.08, y: 0, z: -0.05 }, projection: { type: "orthographic" } },
      },
    };
  }
}
