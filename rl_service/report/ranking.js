// The global ranking, for a team or one of its agents, and its check.

const RANKED_AT_FIRST = 10;

function setUpRanking() {
  const choices = Object.entries(report.ranking.teams).flatMap(([name, team]) => {
    const agents = Object.entries(team.agents);
    if (agents.length === 1) return [{ name: agents[0][0], team, features: team.features }];
    return [
      { name: `${name} (all agents)`, team, features: team.features },
      ...agents.map(([agent, features]) => ({ name: agent, team, features })),
    ];
  });
  byId("ranking").hidden = !choices.length;
  byId("ranked").append(...choices.map(({ name }) => element("option", {}, name)));
  let all = false;
  const show = () => showRanking(choices[byId("ranked").selectedIndex], all);
  byId("ranked").onchange = show;
  byId("ranking-all").onclick = () => { all = !all; show(); };
  if (choices.length) show();
}

function showRanking({ team, features }, all) {
  byId("ranking-caption").textContent = "Each feature's share of all change in action from one " +
    `step to the next. From ${team.steps_sampled.toLocaleString("en")} of the team's steps.`;
  const row = ({ name, phrase, share, members }) => barRow(
    {
      label: plainName(phrase), detail: name === phrase || !members.length ? "" : name,
      text: number(share, { style: "percent", minimumFractionDigits: 1 }),
    },
    element("div", { className: "bar", style: { width: percent(share / features[0].share || 0) } }));
  byId("ranking-bars").replaceChildren(...features.slice(0, all ? Infinity : RANKED_AT_FIRST).map(row));
  byId("ranking-all").hidden = features.length <= RANKED_AT_FIRST;
  byId("ranking-all").textContent = all ? "Show fewer" : `Show all ${features.length}`;

  const checks = team.check.filter((each) => each.random > 0);
  const list = (items) => new Intl.ListFormat("en-GB").format(items);
  const passed = checks.every((each) => each.top > each.random);
  byId("check").hidden = !checks.length;
  byId("check").replaceChildren(
    element("strong", {}, passed ? "Check passed. " : "Check failed. "),
    `Resetting the team's top ${list(checks.map((each) => String(each.features)))} to their ` +
    "previous values moves the action " +
    list(checks.map((each) => number(each.top / each.random, { maximumSignificantDigits: 2 }))) +
    " times as far as resetting as many random features.");
}
