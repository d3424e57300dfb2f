// The replay of a game with no scene: the actions of the agent whose decision is shown.

class ActionPlot {
  constructor(replay) {
    this.replay = replay;
  }

  notes() {
    return ["This game has no tracks, so its key decisions are changes of action."];
  }

  draw(step, decision) {
    const { agents, steps } = this.replay;
    const agent = agents.find((each) => each.name === decision?.agent) ?? agents[0];
    const traces = agent.actions.map((y, output) => ({
      x: agent.steps, y, mode: "lines", name: agent.discrete ? "" : plotText(agent.outputs[output]),
      line: { shape: "hv", width: 2, color: STRONG[(output + 1) % STRONG.length] },
    }));
    const choices = {
      tickvals: agent.outputs.map((_, choice) => choice), ticktext: agent.outputs.map(plotText),
      range: [-0.5, agent.outputs.length - 0.5],
    };
    const label = parseFloat(pageStyle.getPropertyValue("--lane-label"));
    const layout = {
      title: { text: `Actions of ${plotText(agent.name)}`, font: { color: BRIGHT, size: 14 } },
      // The margins line its time axis up with the timelines below.
      plot_bgcolor: FLOOR, margin: { l: label, r: 8, t: 40, b: 24, autoexpand: false },
      showlegend: !agent.discrete, legend: { x: -0.06, xanchor: "right" },
      xaxis: { range: [0, steps], gridcolor: GRID, zeroline: false, fixedrange: true },
      yaxis: { gridcolor: GRID, zeroline: false, fixedrange: true, ticklabelstandoff: 6, ...(agent.discrete && choices) },
      shapes: [{ type: "line", x0: step, x1: step, yref: "paper", y0: 0, y1: 1, line: { color: BRIGHT } }],
    };
    return drawPlot(traces, layout);
  }
}
