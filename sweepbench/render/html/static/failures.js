"use strict";

const ROWS_AT_A_TIME = 15;
const SELECTION = "#failures?";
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
  const [rows, tasks, faults] = JSON.parse(list);
  failedRuns = rows.map(([job, cell, taskPlace, faultPlace]) => {
    const [task, ...ofTask] = tasks[taskPlace];
    const [reason, detail, ...causes] = faults[faultPlace];
    return { job, cell, task, reason, detail, groups: [...ofTask, ...causes] };
  });
}

function groupName(group) {
  const [, kind, name = group] = group.match(/^(\w+):(.*)$/su) ?? [];
  return kind === "length" ? report.lengths[name] : name;
}

function choose(select, value) {
  if (![...select.options].some((option) => option.value === value)) {
    select.add(new Option(optionText(select.name, value), value));
  }
  select.value = value;
}

function optionText(name, value) {
  if (name === "group") return groupName(value);
  if (name !== "cell") return value;
  const [first, ...others] = value.split(",");
  return report.cells[first] + (others.length ? ` and ${others.length} more` : "");
}

// Filters that `chosen` does not name are cleared.
function listFailures({ cells, ...chosen }, rows = ROWS_AT_A_TIME) {
  if (!filters) return;
  chosen.cell = cells.join();
  for (const select of filters.querySelectorAll("select")) choose(select, chosen[select.name] ?? "");
  showRows(rows);
  saveSelection();
  document.getElementById("failures").scrollIntoView();
}

// The address names the cells, since their numbers change when a sweep is extended.
function saveSelection() {
  const selection = new URLSearchParams();
  for (const [name, value] of new FormData(filters)) {
    if (value && name !== "cell") selection.append(name, value);
    else if (value) for (const cell of value.split(",")) selection.append(name, report.cells[cell]);
  }
  if (rowsShown > ROWS_AT_A_TIME) selection.append("rows", rowsShown);
  history.replaceState(null, "", SELECTION + selection);
}

function restoreSelection() {
  if (!location.hash.startsWith(SELECTION)) return;
  const selection = new URLSearchParams(location.hash.slice(SELECTION.length));
  const cells = selection.getAll("cell").map((name) => report.cells.indexOf(name)).filter((cell) => cell >= 0);
  listFailures({ ...Object.fromEntries(selection), cells }, Number(selection.get("rows")) || ROWS_AT_A_TIME);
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
    saveSelection();
    if (!url) showTrace(run.job);
    else if (event.target !== opener) opener.click();
  });
  return made;
}

function showTrace(job) {
  const absent = [[`Job ${job}`, [["This trace is left out of the page.", "", ""]]]];
  const command = ["In a terminal", [["", `sweepbench show ${job}`, ""]]];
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
  for (const select of filters.querySelectorAll("select")) {
    const values = [...new Set(failedRuns.flatMap((run) => run[select.name] ?? run.groups))];
    select.add(new Option("all", ""));
    for (const value of values.sort((a, b) => (a < b ? -1 : 1))) {
      select.add(new Option(optionText(select.name, String(value)), value));
    }
  }
  filters.addEventListener("change", () => {
    showRows(ROWS_AT_A_TIME);
    saveSelection();
  });
  document.getElementById("more").addEventListener("click", () => showRows(rowsShown + 100));
  showRows(ROWS_AT_A_TIME);
  // Drawing the charts moves the list down the page.
  await chartsDrawn;
  addEventListener("hashchange", restoreSelection);
  restoreSelection();
}

for (const link of report.trace_url ? [] : document.querySelectorAll("a[data-job]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showTrace(Number(link.dataset.job));
  });
}

// Lets a script that prints or tests the page wait until it is ready.
Promise.all([chartsDrawn, setUpFailures()]).then(() => (document.body.dataset.ready = "true"));
