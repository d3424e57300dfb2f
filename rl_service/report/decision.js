// One key decision: its sentence, and each feature's signed contribution with its interval.

const BARS = 9;
const NEGLIGIBLE = 0.01; // of the largest contribution
const Z_95 = 1.96;
const WHOLE = 0; // a cause's values are its share of the whole change, then one for each output

function showSwitch(replay, decision) {
  byId("switch").hidden = !decision;
  if (!decision) return;
  const team = replay.scene?.units.find((unit) => unit.name === decision.agent)?.team;
  const chip = (name) => element("span", { className: "chip", style: { background: manoeuvreColour(name) } }, name);
  byId("switch").replaceChildren(
    element("strong", { className: "clipped" }, team ? swatch(teamColour(replay.scene, team)) : "", decision.agent),
    chip(decision.old), "→", chip(decision.new));
}

function showDecision(decision, column) {
  for (const id of ["outputs", "bars-caption", "bars", "bars-note"]) byId(id).hidden = !decision;
  byId("sentence").textContent =
    decision?.sentence ?? "No agent changed what it was doing in this episode.";
  if (!decision) return;

  const { outputs, before, after } = decision;
  // Shares of a change that is next to nothing would be noise.
  const withWhole = decision.moved && outputs.length > 1;
  const first = withWhole ? WHOLE : 1;
  column ??= first;
  const brief = (value) => number(value, { maximumFractionDigits: 2, maximumSignificantDigits: 2, roundingPriority: "morePrecision" });
  const tabs = outputs.map((name, at) =>
    [name, element("small", {}, `${brief(before[at])} → ${brief(after[at])}`)]);
  if (withWhole) tabs.unshift(["Whole action", element("small", {}, "all outputs")]);
  showTabs(byId("outputs"), tabs, column - first, (tab) => showDecision(decision, tab + first));

  byId("bars-caption").textContent = column === WHOLE
    ? "Each feature's share of the change. A negative share worked against it."
    : `What each feature added to “${outputs[column - 1]}”.`;
  const total = column === WHOLE ? 1 : after[column - 1] - before[column - 1];
  showBars(decision, column, total);
}

function showBars({ causes, changed }, column, total) {
  const largest = Math.max(0, ...causes.map((cause) => Math.abs(cause.values[column])));
  const rows = causes
    .map((cause) => ({
      label: plainName(cause.phrase), detail: cause.reading, title: cause.name,
      value: cause.values[column], margin: Z_95 * cause.stderr[column],
    }))
    .filter((row) => Math.abs(row.value) > NEGLIGIBLE * largest)
    .sort((one, other) => Math.abs(other.value) - Math.abs(one.value))
    .slice(0, BARS);
  if (changed > rows.length) {
    const value = rows.reduce((rest, row) => rest - row.value, total);
    const label = `${changed - rows.length} more, together`;
    rows.push({ label, detail: "", value, margin: 0, className: "rest" });
  }
  const low = Math.min(0, ...rows.map((row) => row.value - row.margin));
  const span = Math.max(0, ...rows.map((row) => row.value + row.margin)) - low || 1;
  const mark = (className, from, to) => element("div", {
    className,
    style: { left: percent((Math.min(from, to) - low) / span), width: percent(Math.abs(to - from) / span) },
  });
  const decimals = Math.min(6, Math.max(0, 2 - Math.floor(Math.log10(span * 2))));
  const format = column === WHOLE
    ? { style: "percent", signDisplay: "exceptZero" }
    : { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "exceptZero" };
  const errorFormat = {
    style: format.style, maximumFractionDigits: column === WHOLE ? 1 : decimals, roundingMode: "ceil",
  };
  byId("bars").replaceChildren(...rows.map(({ value, margin, ...row }) => barRow(
    { ...row, text: number(value, format), error: margin ? `± ${number(margin, errorFormat)}` : "" },
    mark(value < 0 ? "bar negative" : "bar", 0, value),
    mark("zero", 0, 0),
    margin ? mark("whisker", value - margin, value + margin) : "")));
}
