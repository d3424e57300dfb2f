// The data and small helpers. Text from the data reaches the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

const INK = "#1b2433";
const GRID = "#e3e8ef";
const PLOT_FONT = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#5f6b7d" };
const PLOT_CONFIG = { displayModeBar: false, responsive: true, scrollZoom: false };
const STRONG = ["#d6453d", "#2f6fd0", "#12897b", "#d9822b", "#8455c4", "#6b7686"];
const SOFT = ["#9cc9f0", "#f7c884", "#9adbb4", "#f3a9b8", "#c5b3ee", "#e6de83", "#8fd8d8", "#dcb99b"];
const MANOEUVRE_COLOURS = new Map([
  ["level", "#d5dce6"], ["straight", "#d5dce6"], ["neutral", "#d5dce6"],
  ["other", "#e9e5dc"], ["still", "#e9e5dc"],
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
