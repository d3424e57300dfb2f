// The data and small helpers. Text from the data reaches the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

const pageStyle = getComputedStyle(document.body);
const [STAGE, FLOOR, GRID, FRAME, DIM, BRIGHT] = ["stage", "floor", "grid", "frame", "dim", "bright"]
  .map((name) => pageStyle.getPropertyValue(`--${name}`));
const STRONG = ["#ff6b62", "#4fa8ff", "#3fd0a8", "#ffb04d", "#b58cff", "#a3afc4"];
const SOFT = ["#9cc9f0", "#f7c884", "#9adbb4", "#f3a9b8", "#c5b3ee", "#e6de83", "#8fd8d8", "#dcb99b"];
const MANOEUVRE_COLOURS = new Map([
  ["level", "#b9c4d6"], ["straight", "#b9c4d6"], ["neutral", "#b9c4d6"],
  ["other", "#d9d3c5"], ["still", "#d9d3c5"],
  ["climb", SOFT[0]], ["speeding up", SOFT[0]], ["dive", SOFT[1]], ["slowing down", SOFT[1]],
  ["left turn", SOFT[2]], ["right turn", SOFT[3]], ["combat turn", SOFT[4]],
  ["barrel roll", SOFT[5]], ["loop", SOFT[6]], ["split-S", SOFT[7]], ["Immelmann", "#e7a6e4"],
]);

function element(tag, { style = {}, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

function drawPlot(traces, layout) {
  const font = { family: pageStyle.fontFamily, size: 11, color: DIM };
  const hoverlabel = { bgcolor: BRIGHT, bordercolor: BRIGHT, font: { ...font, size: 12, color: STAGE } };
  return Plotly.react("plot", traces,
    { font, hoverlabel, showlegend: false, paper_bgcolor: STAGE, ...layout },
    { displayModeBar: false, responsive: true, scrollZoom: false });
}

// Plotly reads a subset of HTML in its labels.
const plotText = (text) => element("span", {}, text).innerHTML;
const percent = (fraction) => `${100 * fraction}%`;
const plainName = (phrase) => phrase.replace(/^the /, "");

function number(value, options = { maximumSignificantDigits: 3 }) {
  return (value + 0).toLocaleString("en", options).replace("-", "−");
}

function manoeuvreColour(name) {
  if (!MANOEUVRE_COLOURS.has(name)) {
    MANOEUVRE_COLOURS.set(name, SOFT[MANOEUVRE_COLOURS.size % SOFT.length]);
  }
  return MANOEUVRE_COLOURS.get(name);
}

// A team keeps the colour that it is named after. Otherwise the policy's team is blue.
function teamColour(scene, team) {
  const named = new Map([["red", STRONG[0]], ["blue", STRONG[1]]]);
  const teams = [...new Set([...report.teams, ...scene.units.map((unit) => unit.team)])];
  const taken = teams.map((name) => named.get(name));
  const spare = [STRONG[1], STRONG[0], ...STRONG.slice(2)].filter((each) => !taken.includes(each));
  const place = teams.filter((name) => !named.has(name)).indexOf(team);
  return named.get(team) ?? spare[place % spare.length];
}

function clockText(replay, step) {
  const digits = { maximumFractionDigits: 2 };
  return replay.scene ? `${number(step * replay.scene.step_s, digits)} s` : `step ${step}`;
}

function swatch(background) {
  return element("span", { className: "swatch", style: { background } });
}

// A row of buttons of which one is pressed. Each choice is a list of child nodes.
function showTabs(container, choices, pressed, choose) {
  const tab = (children, index) =>
    element("button", { ariaPressed: index === pressed, onclick: () => choose(index) }, ...children);
  container.replaceChildren(...choices.map(tab));
}

function barRow({ label, detail, title = "", text, error = "", className = "" }, ...marks) {
  return element("div", { className: `row ${className}`, title },
    element("div", { className: "label" }, label, element("small", {}, detail)),
    element("div", { className: "rail" }, ...marks),
    element("div", { className: "value" }, text, element("small", {}, error)));
}
