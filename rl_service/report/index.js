// The list of episodes, a page at a time.

const PAGE_ROWS = 12;

const episodes = report.index.id.map((_, row) => {
  const episode = Object.fromEntries(Object.entries(report.index).map(([key, all]) => [key, all[row]]));
  return { ...episode, ...report.recordings[episode.recording] };
});

// Only what differs between recordings is worth a column.
const varying = ["opponent", "seed"].filter((key) =>
  new Set(Object.values(report.recordings).map((each) => each[key])).size > 1);

function episodeTitle(episode) {
  return [
    `Episode ${episode.number}`,
    episode.opponent && `against ${episode.opponent}`,
    varying.includes("seed") && `seed ${episode.seed}`,
    episode.outcome?.replaceAll("_", " "),
  ].filter(Boolean).join(" · ");
}

// Returns a function that marks the episode being replayed.
function setUpIndex(open) {
  const replayed = new Map(report.replays.map((replay, at) => [replay.id, at]));
  const columns = [
    "number", ...varying, ...(report.outcomes.length ? ["outcome"] : []), "steps", "return", "decisions", "id",
  ];
  let [page, sortKey, direction, current] = [0, null, 1, null];

  const heading = (key) => element("th", {}, element("button", {
    className: "link",
    onclick: () => { [page, direction, sortKey] = [0, key === sortKey ? -direction : 1, key]; show(); },
  }, key === "number" ? "episode" : key, key === sortKey ? (direction > 0 ? " ↑" : " ↓") : ""));

  function cell(episode, key) {
    const value = episode[key] ?? "";
    if (key === "outcome") {
      const { won } = report.outcomes.find((outcome) => outcome.name === value) ?? {};
      const className = { true: "won", false: "lost" }[won] ?? "";
      return element("span", { className }, value.replaceAll("_", " "));
    }
    if (key === "id") return element("code", { className: "muted" }, value);
    if (key === "return") return number(value, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
    if (key !== "number" || !replayed.has(episode.id)) return String(value);
    const onclick = () => { open(replayed.get(episode.id)); byId("replay").scrollIntoView(); };
    return element("button", { className: "link", onclick }, `${value} ▸ replay`);
  }

  function show() {
    const outcome = report.outcomes[byId("outcome").selectedIndex - 1]?.name;
    const rows = episodes.filter((episode) => !outcome || episode.outcome === outcome);
    if (sortKey) rows.sort((a, b) => direction * ((a[sortKey] > b[sortKey]) - (a[sortKey] < b[sortKey])));
    const [first, last] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, rows.length)];
    byId("index").querySelector("thead").replaceChildren(element("tr", {}, ...columns.map(heading)));
    byId("index").querySelector("tbody").replaceChildren(...rows.slice(first, last).map((episode) =>
      element("tr", { ariaCurrent: episode.id === current },
        ...columns.map((key) => element("td", {}, cell(episode, key))))));
    byId("page").textContent = `${first + 1}–${last} of ${rows.length.toLocaleString("en")}`;
    byId("page-back").disabled = first === 0;
    byId("page-on").disabled = last === rows.length;
  }

  const outcomes = ["all outcomes", ...report.outcomes.map((outcome) => outcome.name)];
  byId("outcome").append(...outcomes.map((name) => element("option", {}, name.replaceAll("_", " "))));
  byId("outcome").hidden = report.outcomes.length < 2;
  byId("outcome").onchange = () => { page = 0; show(); };
  byId("page-back").onclick = () => { page -= 1; show(); };
  byId("page-on").onclick = () => { page += 1; show(); };
  return (id) => { current = id; show(); };
}
