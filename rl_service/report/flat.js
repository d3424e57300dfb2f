// A scene from above.

const BASE_COLOUR = "#4fd1a5";

class FlatPlot extends ScenePlot {
  name = "From above";
  type = "scatter";
  lostSymbol = "x";
  sizes = { toCome: 1.2, trail: this.crowded ? 1.2 : 2.2, lost: 9, labelGap: 16, shown: 30, decision: 7 };

  manoeuvreTraces(units, step) {
    return this.flown(units.filter((unit) => unit.chosen), step).map(([color, lines]) =>
      this.trace(lines, { line: { color, width: this.crowded ? 4 : 11 }, opacity: 0.45 }));
  }

  fanTraces(fans, color) {
    const [edge, inside] = this.crowded ? ["28", "08"] : ["70", "1c"];
    return [this.trace(fans, { line: { color: color + edge, width: 1 }, fill: "toself", fillcolor: color + inside })];
  }

  unitTraces(units, color) {
    const angle = units.map((unit) => 90 - (unit.heading * 180) / Math.PI);
    const marker = { color, angle, symbol: "arrow", size: this.crowded ? 11 : 16, line: { color: STAGE, width: 1 } };
    return [this.trace(units.map((unit) => [unit.position]), { mode: "markers", marker, cliponaxis: false })];
  }

  // Away from the middle of the team, so that neighbours' names do not overlap.
  labelPlaces(units) {
    const beyond = (unit, axis) => units.reduce((sum, other) => sum + unit.position[axis] - other.position[axis], 0);
    return units.map((unit) => `${beyond(unit, 1) < 0 ? "bottom" : "top"} ${beyond(unit, 0) < 0 ? "left" : "right"}`);
  }

  trace(lines, style) {
    return super.trace(lines, { cliponaxis: !style.text, ...style });
  }

  layout() {
    const frame = { constrain: "domain", showline: true, mirror: true, linecolor: FRAME, ticks: "outside", tickcolor: STAGE };
    const circle = ({ kind, east_m, north_m, radius_m }) => ({
      type: "circle", layer: "between",
      x0: (east_m - radius_m) / this.metres, x1: (east_m + radius_m) / this.metres,
      y0: (north_m - radius_m) / this.metres, y1: (north_m + radius_m) / this.metres,
      ...(kind === "base"
        ? { fillcolor: `${BASE_COLOUR}30`, line: { color: BASE_COLOUR, width: 1 } }
        : { fillcolor: "#3d4a66", line: { width: 0 } }),
    });
    const baseLabel = ({ east_m, north_m, radius_m }) => ({
      text: "base", x: east_m / this.metres, y: (north_m - radius_m) / this.metres,
      yanchor: "top", showarrow: false, font: { color: BASE_COLOUR },
    });
    return {
      margin: { l: 56, r: 20, t: 16, b: 44 }, plot_bgcolor: FLOOR,
      xaxis: { ...this.axis(0, "east"), ...frame },
      yaxis: { ...this.axis(1, "north"), ...frame, scaleanchor: "x" },
      shapes: this.scene.scenery.map(circle),
      annotations: this.scene.scenery.filter((disc) => disc.kind === "base").map(baseLabel),
    };
  }
}
