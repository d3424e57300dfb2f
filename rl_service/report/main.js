// Ties the parts together: which episode, which moment and which decision are shown.

const PLAYBACK_MS = 15000; // for a whole episode, unless its steps would then be slower than
const SLOWEST_STEP_MS = 200;

const state = { replay: null, views: [], markers: [], step: 0, decision: -1, view: 0, timer: null };
let drawPending = false;

function openEpisode(index) {
  const replay = report.replays[index];
  const { decisions, switches } = episodes.find((episode) => episode.id === replay.id);
  state.replay = replay;
  const solid = hasWebGl && !replay.scene?.flat ? [SolidPlot] : [];
  state.views = (replay.scene ? [...solid, FlatPlot] : [ActionPlot]).map((View) => new View(replay));
  state.markers = showTimelines(replay, { seek: scrub, select });
  byId("episode").selectedIndex = index;
  byId("scrubber").max = replay.steps;
  byId("left-out").textContent = switches > decisions
    ? `This episode has ${switches} switches. The ${decisions} between its longest manoeuvres are explained.`
    : "";
  markInIndex(replay.id);
  chooseView(Math.min(state.view, state.views.length - 1));
  select(openingDecision(replay));
}

// One from late in the episode, when there is already something to see, with clear causes.
function openingDecision({ decisions, steps }) {
  const opposed = (causes) => causes.reduce((sum, { values }) => sum - Math.min(values[WHOLE], 0), 0);
  const cost = ({ step, moved, causes }) => Math.abs(step / steps - 0.75) + (moved ? opposed(causes) / 2 : 9);
  const costs = decisions.map(cost);
  return costs.indexOf(Math.min(...costs));
}

function chooseView(view) {
  state.view = view;
  showTabs(byId("views"), state.views.map(({ name }) => [name]), view, chooseView);
  byId("views").hidden = state.views.length < 2;
  byId("plot-note").textContent = state.views[view].notes().filter(Boolean).join(" ");
  Plotly.purge("plot");
  drawPlot([], {});
  byId("plot").on("plotly_click", ({ points: [{ customdata }] }) => {
    if (customdata !== undefined && customdata !== state.decision) select(customdata);
  });
  draw();
}

function select(index) {
  const { decisions, steps } = state.replay;
  state.decision = index;
  state.markers.forEach((marker, at) => { marker.ariaPressed = at === index; });
  byId("decision-count").textContent = decisions.length ? `${index + 1} of ${decisions.length}` : "";
  byId("previous").disabled = index <= 0;
  byId("next").disabled = index >= decisions.length - 1;
  showSwitch(state.replay, decisions[index]);
  showDecision(decisions[index]);
  scrub(decisions[index]?.step ?? steps);
}

function scrub(step) {
  pause();
  seek(step);
}

function seek(step) {
  state.step = Math.min(step, state.replay.steps);
  byId("scrubber").value = Math.floor(state.step);
  byId("clock").textContent = clockText(state.replay, Math.floor(state.step));
  byId("timelines").style.setProperty("--now", percent(state.step / state.replay.steps));
  draw();
}

// Once a frame at most, however fast the scrubber moves.
function draw() {
  if (drawPending) return;
  drawPending = true;
  requestAnimationFrame(() => {
    drawPending = false;
    state.views[state.view].draw(state.step, state.replay.decisions[state.decision]);
  });
}

function play() {
  const { steps } = state.replay;
  const stepMs = Math.min(PLAYBACK_MS / steps, SLOWEST_STEP_MS);
  const startedMs = performance.now() - (state.step < steps ? state.step : 0) * stepMs;
  byId("play").textContent = "Pause";
  state.timer = setInterval(() => {
    seek((performance.now() - startedMs) / stepMs);
    if (state.step >= steps) pause();
  }, 40);
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

byId("episode").append(...report.replays.map((replay) =>
  element("option", {}, episodeTitle(episodes.find((episode) => episode.id === replay.id)))));
byId("episode").onchange = (event) => openEpisode(event.target.selectedIndex);
byId("scrubber").oninput = (event) => scrub(event.target.valueAsNumber);
byId("play").onclick = () => (state.timer ? pause() : play());
byId("previous").onclick = () => select(state.decision - 1);
byId("next").onclick = () => select(state.decision + 1);
// A redraw in mid-drag would snap the camera back.
byId("plot").onpointerdown = pause;

const markInIndex = setUpIndex(openEpisode);
setUpRanking();
openEpisode(report.replays.findIndex((replay) => replay.id === report.opening));
