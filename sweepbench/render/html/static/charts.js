"use strict";

const report = JSON.parse(document.getElementById("chart-data").textContent);
const hiddenLines = new Set();
let isSwiping = false;

// The colours are in theme.css. Lines also differ in shape.
const COLOURS = 7;
const SHAPES = Object.entries({
  circle: "circle()",
  square: "inset(5%)",
  diamond: "polygon(50% 0, 100% 50%, 50% 100%, 0 50%)",
  "triangle-up": "polygon(50% 0, 100% 100%, 0 100%)",
  "triangle-down": "polygon(0 0, 100% 0, 50% 100%)",
  "triangle-right": "polygon(0 0, 100% 50%, 0 100%)",
});
const UNITS = {
  rate: { tickformat: ".0%", range: [-0.03, 1.03], dtick: 0.25 },
  count: { tickformat: "~s", rangemode: "tozero" },
  dollars: { tickformat: "$,.3~r", rangemode: "tozero" },
  ms: { tickformat: ",", ticksuffix: " ms", rangemode: "tozero" },
};
const EVERY_AXIS = { fixedrange: true, automargin: true, ticks: "", ticklabelstandoff: 4 };
const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
const EVERY_PLOT = ".report .chart, .report .heat-map";
const NARROW_PX = 450;
const LETTER_PX = 6.5;
const LONGEST_TICK = 32;

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const colourOf = (line) => themed(`line-${line % COLOURS}`);
const shapeOf = (line) => SHAPES[line % SHAPES.length];

// Plotly reads tags and entities in every label, so all text reaches it through here.
const label = (...lines) =>
  lines.map((text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"))
    .join("<br>");

function clipped(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  // The middle is what gets cut, since names tend to differ at their ends.
  const half = Math.max(1, Math.floor((most - 1) / 2));
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

function baseLayout() {
  return {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: themed("quiet") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { t: 8, r: 12, b: 44, l: 56 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: themed("paper"), font: { color: themed("ink") }, align: "left" },
    dragmode: false,
  };
}

function categoryTicks(names) {
  return {
    type: "linear",
    tickvals: names.map((_, place) => place),
    ticktext: names.map((name) => label(clipped(name, LONGEST_TICK))),
    range: [-0.5, names.length - 0.5],
    showgrid: false,
    zeroline: false,
    ...EVERY_AXIS,
  };
}

function axisLayout(axis) {
  const title = { text: label(axis.title), standoff: 8, font: { size: 12 } };
  if (axis.categories) return { title, ...categoryTicks(axis.categories) };
  const scale = axis.log ? { type: "log", dtick: "D2" } : { type: "linear", nticks: 7 };
  const lines = { gridcolor: themed("rule"), zerolinecolor: themed("edge") };
  const range = axis.top ? { range: [0, axis.top * 1.05] } : {};
  // Ticks a cent or more apart read as $0.50, and not $0.5.
  const cents = axis.unit === "dollars" && { tickformatstops: [{ dtickrange: [0.01, null], value: "$,.2f" }] };
  return { title, ...EVERY_AXIS, ...lines, ...scale, ...UNITS[axis.unit], ...range, ...(!axis.log && cents) };
}

function lineTrace(chart, line, points, place, lines) {
  // Side by side within a domain count, so that intervals do not cover each other.
  const counts = chart.x.is_of_lines ? 0 : (chart.x.categories?.length ?? 0);
  const shift = (place - (lines - 1) / 2) * Math.min(0.012 * counts, 0.5 / lines);
  const [symbol] = shapeOf(line);
  return {
    type: "scatter",
    mode: "lines+markers",
    x: points.map((point) => (point.x === null ? null : point.x + shift)),
    line: { color: colourOf(line), width: 1.8 },
    marker: {
      symbol: points.map((point) => (point.stopped_early ? `${symbol}-open` : symbol)),
      size: symbol.startsWith("triangle") ? 10 : 7.5,
    },
    cliponaxis: false,
    error_y: {
      visible: chart.y.unit === "rate",
      array: points.map((point) => point.high - point.y),
      arrayminus: points.map((point) => point.y - point.low),
      color: `${colourOf(line)}90`,
      thickness: 1.3,
      width: 0,
    },
  };
}

function drawChart(element) {
  const chart = report.figures[element.dataset.figure][element.dataset.place];
  const lines = Object.entries(chart.lines).map(([line, points]) => [Number(line), points]);
  const traces = lines.map(([line, points], place) => ({
    ...lineTrace(chart, line, points, place, lines.length),
    y: points.map((point) => point.y),
    hovertext: points.map((point) => label(...point.tip)),
    hoverinfo: "text",
    visible: !hiddenLines.has(line),
  }));
  const layout = { ...baseLayout(), xaxis: axisLayout(chart.x), yaxis: axisLayout(chart.y) };
  // Whole cents, unless the ticks lie closer together than that.
  const costs = chart.x.unit === "dollars" ? traces.flatMap((trace) => trace.x).filter(Boolean) : [];
  if ((chart.x.log ? Math.min(...costs) : Math.max(...costs)) >= 0.05 && costs.length) layout.xaxis.tickformat = "$,.2f";
  if (chart.x.log && element.clientWidth < NARROW_PX) layout.xaxis.tickangle = 45;
  if (chart.x.is_of_lines) turnOnItsSide(element, traces, layout);
  return plot(element, traces, layout, ({ curveNumber, pointIndex }) => {
    const point = lines[curveNumber][1][pointIndex];
    listFailures({ cells: point.cells, group: chart.group });
  });
}

// Names that would collide along the bottom get a row each.
function turnOnItsSide(element, traces, layout) {
  for (const trace of traces) {
    [trace.x, trace.y, trace.error_x, trace.error_y] = [trace.y, trace.x, trace.error_y, undefined];
  }
  [layout.xaxis, layout.yaxis] = [layout.yaxis, layout.xaxis];
  layout.yaxis.range.reverse();
  if (element.clientWidth < NARROW_PX) layout.xaxis.nticks = 3;
  element.style.height = `${64 + 26 * traces.length}px`;
}

function drawHeatMap(element) {
  const map = report.figures.tasks[element.dataset.place];
  const groups = [];
  map.columns.forEach(({ group }, place) => {
    if (groups.at(-1)?.name !== group) groups.push({ name: group, first: place, size: 0 });
    groups.at(-1).size += 1;
  });
  const tasks = map.tasks.map((task) => clipped(task, LONGEST_TICK));
  const left = 16 + LETTER_PX * Math.max(8, ...tasks.map((task) => task.length));
  const room = element.parentElement.clientWidth - left - 12;
  const narrowest = Math.max(20, 64 / Math.min(...groups.map((group) => group.size)));
  const columnPx = Math.max(narrowest, Math.min(room / map.columns.length, 130));
  const headings = groups.map((group) =>
    group.name.split(/, | (?=\(simulated\))/).slice(0, 5)
      .map((part) => clipped(part, (group.size * columnPx) / LETTER_PX - 1)));
  const top = 28 + 16 * Math.max(...headings.map((heading) => heading.length));

  const each = (value) =>
    map.counts.map((row, task) => row.map((counts, column) => counts && value(counts, task, column)));
  const tip = ([passed, scored, unscored], task, column) =>
    label(map.tasks[task], report.cells[map.columns[column].cell],
      `${scored ? `${passed} of ${scored} passed` : "unknown"}, ${unscored} left out`);
  const unknown = each(([, scored], y, x) => !scored && { x, y }).flat().filter(Boolean);
  const traces = [
    {
      type: "heatmap",
      z: each(([passed, scored]) => (scored ? passed / scored : null)),
      zmin: 0,
      zmax: 1,
      colorscale: ["all-failed", "half-passed", "all-passed"].map((name, n) => [n / 2, themed(name)]),
      showscale: false,
      xgap: 1,
      ygap: 1,
      hovertext: each(tip),
      hoverinfo: "text",
      hoverongaps: false,
    },
    {
      type: "scatter",
      mode: "text",
      text: "?",
      x: unknown.map((square) => square.x),
      y: unknown.map((square) => square.y),
      hoverinfo: "skip",
    },
  ];
  const yaxis = { ...categoryTicks(tasks), tickfont: { size: 11 } };
  yaxis.range.reverse();
  const counts = map.columns.map((column) => String(column.domain_count));
  const layout = {
    ...baseLayout(),
    width: left + columnPx * map.columns.length + 12,
    height: top + 17 * tasks.length + 8,
    margin: { t: top, r: 12, b: 8, l: left },
    xaxis: { ...categoryTicks(counts), side: "top", tickangle: 0, tickfont: { size: 11 } },
    yaxis,
    annotations: [
      { text: "domains", xref: "paper", x: 0, xanchor: "right", yshift: 0 },
      ...groups.map((group, place) => ({
        text: label(...headings[place]),
        x: group.first + (group.size - 1) / 2,
        yshift: 18,
        font: { color: themed("ink") },
      })),
    ].map((note) => ({ ...note, yref: "paper", y: 1, yanchor: "bottom", showarrow: false })),
    shapes: groups.slice(1).map(({ first }) => ({
      type: "line", x0: first - 0.5, x1: first - 0.5, yref: "paper", y0: 0, y1: 1,
      line: { color: themed("paper"), width: 5 }, opacity: 1,
    })),
  };
  return plot(element, traces, layout, ({ x, y }) =>
    listFailures({ cells: [map.columns[x].cell], task: map.tasks[y] }));
}

async function plot(element, traces, layout, onClick) {
  await Plotly.react(element, traces, layout, { ...CONFIG, responsive: !layout.width });
  element.removeAllListeners("plotly_click");
  element.on("plotly_click", (event) => isSwiping || onClick(event.points[0]));
}

async function drawAll(selector) {
  for (const element of document.querySelectorAll(selector)) {
    await (element.matches(".chart") ? drawChart : drawHeatMap)(element);
    await new Promise((resolve) => setTimeout(resolve)); // Lets the page paint and scroll.
  }
}

function setUpTouch() {
  // Plotly takes the end of any touch for a click. A browser cancels the pointer once it scrolls.
  addEventListener("pointerdown", () => (isSwiping = false), true);
  addEventListener("pointercancel", () => (isSwiping = true), true);
  // A browser follows a tap with a click on whatever is then under the finger. By that time the
  // page has scrolled to the failed runs, so the click would open one of them.
  for (const element of document.querySelectorAll(EVERY_PLOT)) {
    element.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
  }
}

function setUpLegends() {
  const buttons = [...document.querySelectorAll(".report .legend button")];
  for (const button of buttons) {
    const line = Number(button.dataset.line);
    Object.assign(button.firstChild.style, {
      background: `var(--line-${line % COLOURS})`,
      clipPath: shapeOf(line)[1],
    });
    button.addEventListener("click", () => {
      if (!hiddenLines.delete(line)) hiddenLines.add(line);
      for (const other of buttons) other.ariaPressed = !hiddenLines.has(Number(other.dataset.line));
      drawAll(".report .chart");
    });
  }
}

setUpLegends();
setUpTouch();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll(EVERY_PLOT));
const chartsDrawn = drawAll(EVERY_PLOT);
