"use strict";
const byId = (id) => document.getElementById(id);
const { runs, glyphs, statuses } = JSON.parse(byId("data").textContent);
const main = document.querySelector("main");
const dialog = byId("run");
const RUN = "#run=";

// Strings become text nodes, so nothing from a run is ever parsed as markup.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

// Makes `node` like `model` in place, which keeps scrolling, focus, typed text and open folds.
function morph(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  if (node.isEqualNode(model)) return;
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, [...model.childNodes]);
}

function morphChildren(node, models) {
  const key = (child) => child.nodeName + (child.id || child.hash || "");
  const spare = Map.groupBy([...node.childNodes].reverse(), key);
  const wanted = models.map((model) => {
    const kept = spare.get(key(model))?.pop();
    if (kept) morph(kept, model);
    return kept ?? model;
  });
  for (const left of spare.values()) for (const child of left) child.remove();
  let place = node.firstChild;
  for (const child of wanted) {
    if (child === place) place = place.nextSibling;
    else node.insertBefore(child, place);
  }
}

// One run

function mark(status) {
  const node = el("span", `mark ${status}`, glyphs[status]);
  node.role = "img";
  node.ariaLabel = statuses[status];
  return node;
}

function part(title, ...children) {
  const node = el("section", "", el("h3", "", title), ...children);
  node.id = `run-${title.toLowerCase()}`;
  return node.children.length > 1 && node;
}

function graded(item, face) {
  const body = el("div", "", el("p", face, item.title), item.text && el("pre", "", item.text));
  return el("div", "item", mark(item.status), body, item.tag && el("span", "pill", item.tag));
}

function step(one) {
  if (one.kind === "gap") return el("p", "item gap", one.text);
  const details = [one.text, one.result].map((text) => text && el("pre", "", text));
  const body = one.kind === "call" ? el("details", "", el("summary", "mono", one.subject), details) : el("div", "prose", one.text);
  const status = one.status && el("span", one.failed ? "aside failed" : "aside dim", one.status);
  return el("div", `item ${one.kind}${one.nested ? " nested" : ""}`, el("span", "who", one.label), body, status);
}

function diffLine(line) {
  const kind = /^(diff |index |(new|deleted) file |@@|\+\+\+ |--- )/.test(line) ? "hunk" : { "+": "added", "-": "removed" }[line[0]];
  return el("span", kind, line);
}

function changedFile([path, added, removed]) {
  const counts = [el("span", "aside added", `+${added}`), el("span", "aside removed", `−${removed}`)];
  return el("div", "item", el("div", "mono prose", path), counts);
}

function evidence({ checks = [], criteria = [], files = [], judge, diff, diff_clipped, steps }) {
  const patch = diff && el("pre", "diff", diff.trimEnd().split("\n").map(diffLine));
  return [
    part("Checks", checks.map((check) => graded(check, "mono prose"))),
    part("Criteria", judge && el("p", "prose", judge), criteria.map((criterion) => graded(criterion, "prose"))),
    part("Changes", files.map(changedFile), patch, diff_clipped && el("p", "foot", "The rest is in the run's changes.diff.")),
    part("Conversation", steps.map(step)),
  ];
}

function draw(id, run) {
  const facts = Object.entries(run.facts).map(([name, value]) => el("div", "", el("dt", "", name), el("dd", "", value)));
  const notes = [...run.notes, ...(run.evidence?.remarks ?? [])].map((note) => el("p", "foot prose", note));
  const outcome = el("p", "", el("b", "", statuses[run.status]), run.cause && ` · ${run.cause}`);
  const parts = [
    el("div", `outcome ${run.status}`, outcome, el("p", "mono prose", run.reason), notes),
    el("dl", "facts", facts),
    ...(run.evidence ? evidence(run.evidence) : [el("p", "dim", "To stay small, this file leaves out this run's evidence.")]),
    el("p", "foot mono", `quorum show ${id}`),
  ];
  byId("run-name").replaceChildren(mark(run.status), run.name);
  morphChildren(byId("run-body"), parts.filter(Boolean));
}

let shown = null;

function wantedRun() {
  return location.hash.startsWith(RUN) ? new URLSearchParams(location.hash.slice(1)).get("run") : null;
}

async function showRun() {
  const id = wantedRun();
  const run = id && (runs ? Object.hasOwn(runs, id) && runs[id] : await ask("run", { id }, "json"));
  if (id !== wantedRun() || (!run && id && id === shown)) return;
  if (!run) return dialog.close();
  if (id !== shown) byId("run-body").replaceChildren();
  shown = id;
  draw(id, run);
  if (!dialog.open) dialog.showModal();
}

function stepThrough(by) {
  const links = visibleMarks();
  const at = links.findIndex((link) => link.hash === location.hash);
  if (links[at + by]) location.replace(links[at + by].hash);
}

dialog.addEventListener("close", () => {
  const link = visibleMarks().find((each) => each.hash === location.hash);
  if (link && !document.activeElement.closest("#causes")) link.focus();
  if (shown !== null && wantedRun() === shown) history.replaceState(null, "", location.pathname + location.search);
  shown = null;
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.shiftKey && !event.metaKey) stepThrough(by);
});
byId("close").addEventListener("click", () => dialog.close());
byId("previous").addEventListener("click", () => stepThrough(-1));
byId("next").addEventListener("click", () => stepThrough(1));
addEventListener("hashchange", showRun);

// The matrix is one tab stop, and arrow keys move within it.

const matrix = byId("matrix").querySelector("tbody");
const visibleMarks = () => [...matrix.querySelectorAll("tr:not([hidden]) a")];
let tabStop = null;

function setTabStop(link) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = link;
  if (link) link.tabIndex = 0;
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  for (const row of matrix.rows) {
    const text = `${row.cells[0].textContent} ${row.dataset.tags}`.toLowerCase();
    const sound = byId("only").checked && !row.querySelector(".counted:is(.fail, .indeterminate)");
    row.hidden = sound || !words.every((word) => text.includes(word));
  }
  setTabStop(tabStop?.isConnected && !tabStop.closest("[hidden]") ? tabStop : visibleMarks()[0]);
}

function neighbour(link, key) {
  const links = visibleMarks();
  const at = links.indexOf(link);
  const cell = link.parentElement;
  const inColumn = (other) => other.parentElement !== cell && other.parentElement.cellIndex === cell.cellIndex;
  if (key === "ArrowUp") return links.slice(0, at).findLast(inColumn)?.parentElement.querySelector("a");
  if (key === "ArrowDown") return links.slice(at).find(inColumn);
  return links[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: links.length - 1 }[key]];
}

matrix.addEventListener("focusin", (event) => setTabStop(event.target));
matrix.addEventListener("keydown", (event) => {
  const next = !event.altKey && !event.metaKey && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
byId("matrix").addEventListener("input", filter);
addEventListener("beforeprint", () => {
  for (const fold of main.querySelectorAll("details")) fold.open = true;
});

// The dashboard

function ask(path, query, type) {
  const token = new URLSearchParams(location.search).get("token");
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", `${path}?${new URLSearchParams({ token, ...query })}`);
    request.responseType = type;
    request.onloadend = () => {
      const linked = [200, 204, 404].includes(request.status);
      byId("link").className = linked ? "" : "lost";
      morphChildren(byId("link"), [new Text(linked ? "● live" : "○ disconnected")]);
      resolve(request.status === 200 && request.response);
    };
    request.send();
  });
}

async function follow() {
  const fresh = !document.hidden && (await ask("./", { have: main.dataset.version }, "document"));
  if (fresh) {
    morph(main, fresh.querySelector("main"));
    filter();
  }
  if (dialog.open && (fresh || byId("run-name").querySelector(".running"))) await showRun();
  setTimeout(follow, 1000);
}

filter();
showRun();
if (!runs) follow();
