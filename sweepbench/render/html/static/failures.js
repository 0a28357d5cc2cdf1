"use strict";

const ROWS_AT_A_TIME = 15;
const filters = document.querySelector("#failures form");
const traces = new Map();
let failedRuns = [];
let rowsShown = ROWS_AT_A_TIME;

// Text only ever enters the page as a text node.
function element(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}

async function unpack() {
  const base64 = document.getElementById("failed-data").textContent;
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const [list, ...lines] = (await new Response(stream).text()).split("\n");
  for (const line of lines) traces.set(...JSON.parse(line));
  failedRuns = JSON.parse(list).map(([job, cell, task, reason, taskClass, detail, length]) => {
    const groups = [`class:${taskClass}`, ...(length ? [`length:${length}`] : [])];
    return { job, cell, task, reason, detail, groups };
  });
}

function groupName(group) {
  const [, kind, name] = group.match(/^(\w+):(.*)$/su);
  return kind === "length" ? report.lengths[name] : name;
}

function choose(select, value, text = value) {
  if (![...select.options].some((option) => option.value === value)) {
    select.add(new Option(text, value));
  }
  select.value = value;
}

function listFailures({ cells, group = "", task = "", reason = "" }) {
  if (!filters) return;
  const others = cells.length > 1 ? ` and ${cells.length - 1} more` : "";
  choose(filters.elements.cell, cells.join(), report.cells[cells[0]] + others);
  choose(filters.elements.group, group, group && groupName(group));
  choose(filters.elements.task, task);
  choose(filters.elements.reason, reason);
  showRows(ROWS_AT_A_TIME);
  document.getElementById("failures").scrollIntoView();
}

function showRows(count) {
  const { cell, group, task, reason } = Object.fromEntries(new FormData(filters));
  const cells = new Set(cell.split(",").map(Number));
  const runs = failedRuns.filter((run) =>
    (!cell || cells.has(run.cell)) && (!group || run.groups.includes(group))
    && (!task || run.task === task) && (!reason || run.reason === reason));
  rowsShown = Math.min(count, runs.length);
  document.querySelector("#failures tbody").replaceChildren(...runs.slice(0, count).map(row));
  filters.querySelector("output").value = `${rowsShown} of ${runs.length.toLocaleString("en")}`;
  document.getElementById("more").hidden = rowsShown === runs.length;
}

function row(run) {
  const url = report.trace_url?.replace("{job}", run.job);
  const opener = url ? Object.assign(element("a", run.job), { href: url }) : element("button", run.job);
  const reason = Object.assign(element("span", run.reason), { title: report.reasons[run.reason] ?? "" });
  const columns = [opener, run.task, report.cells[run.cell], reason, run.detail];
  const made = element("tr", columns.map((content) => element("td", content)));
  made.addEventListener("click", (event) => {
    if (!url) showTrace(run.job);
    else if (event.target !== opener) opener.click();
  });
  return made;
}

function showTrace(job) {
  const absent = [[`Job ${job}`, [["This trace is left out of the page.", "", ""]]]];
  const command = ["In a terminal", [["", `sweepbench show ${job} --full`, ""]]];
  const parts = [...(traces.get(job) ?? absent), command].flatMap(([title, entries]) => [
    element("h3", title),
    ...entries.flatMap(([head, body, tone]) => [
      ...(head ? [element("p", head, tone)] : []),
      ...(body ? [element("pre", body)] : []),
    ]),
  ]);
  const dialog = document.getElementById("trace");
  dialog.querySelector("div").replaceChildren(...parts);
  dialog.showModal();
  dialog.scrollTop = 0;
}

async function setUpFailures() {
  if (!filters) return;
  await unpack();
  const nameIn = { cell: (cell) => report.cells[cell], group: groupName, task: String, reason: String };
  for (const select of filters.querySelectorAll("select")) {
    const values = [...new Set(failedRuns.flatMap((run) => run[select.name] ?? run.groups))];
    select.add(new Option("all", ""));
    for (const value of values.sort((a, b) => (a < b ? -1 : 1))) {
      select.add(new Option(nameIn[select.name](value), value));
    }
  }
  filters.addEventListener("change", () => showRows(ROWS_AT_A_TIME));
  document.getElementById("more").addEventListener("click", () => showRows(rowsShown + 100));
  showRows(ROWS_AT_A_TIME);
}

// Lets a script that prints or tests the page wait until it is ready.
Promise.all([chartsDrawn, setUpFailures()]).then(() => (document.body.dataset.ready = "true"));
