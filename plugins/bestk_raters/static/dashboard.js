// Text from the study and from raters only ever goes in as text nodes.

const $ = (id) => document.getElementById(id);

const STATUS = { budget: "budget spent", interrupted: "stopped" };
const COUNTS = ["ratings", "counted", "late", "skipped", "checks", "misses"];
const STATES = {
  present: "at work",
  waiting: "waiting",
  away: "away",
  completed: "completed",
  failed: "failed the checks",
  no_consent: "did not consent",
  full: "turned away",
  excluded: "excluded",
};
// In milliseconds.
const [DOUBLE_CLICK, PATIENCE] = [700, 20000];
// Someone who is silent for fewer seconds than this is probably just listening.
const QUIET = 30;
const { low, high } = document.querySelector("main").dataset;
// Two decimals on a scale of 1 to 5, and one on 0 to 100.
const decimals = Math.min(Math.max(0, 3 - Math.ceil(Math.log10(high - low))), 20);

const whole = (number) => Math.round(number).toLocaleString("en");
const fixed = (number) => number?.toFixed(decimals) ?? "–";
// Never claim more than is certified.
const roundedUp = (number) => fixed(Math.ceil(number * 10 ** decimals) / 10 ** decimals);
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

let state;
// The one state of raters to list, or null for all.
let filter = null;
// Answers can overtake each other, and an older one must not undo a newer.
let [calls, shownCall] = [0, 0];
const drawn = new Map();

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// Redrawing what has not changed would undo a selection, and a screen reader's place.
function draw(id, data, render = (text) => (text ? [text] : [])) {
  if (drawn.get(id) === JSON.stringify(data)) return;
  drawn.set(id, JSON.stringify(data));
  $(id).replaceChildren(...render(data));
}

// A character that sets the direction of what follows is spelt out, and a name keeps its own.
const spelt = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u${c.charCodeAt(0).toString(16)}`);
const isolated = (name) => make("bdi", "", spelt(name));
const sentence = (text) => text.split(/("[^"]*")/).filter(Boolean).map((part) => (part[0] === '"' ? isolated(part) : spelt(part)));

const tag = (state, words = state) => make("span", `tag ${state}`, words);
const rowHeading = (name) => Object.assign(make("th", "", isolated(name)), { scope: "row", title: spelt(name) });
const paragraphs = (texts, className) => texts.map((text) => make("p", className, ...sentence(text)));

function plot({ plot: [lower, estimate, upper], state }, { axis: [left, right], is_relative: hasZero }) {
  const percent = (value) => `${(100 * (value - left)) / (right - left)}%`;
  const track = make("div", `track ${state}`, ...(hasZero ? [make("span", "zero")] : []));
  if (lower !== null && upper !== null) {
    const interval = track.appendChild(make("span", "interval"));
    Object.assign(interval.style, { left: percent(lower), right: `calc(100% - ${percent(upper)})` });
  }
  if (estimate !== null) track.appendChild(make("span", "mean")).style.left = percent(estimate);
  const cell = make("td", "plot", track);
  cell.setAttribute("aria-hidden", "true");
  return cell;
}

function itemRow(row, view) {
  const cells = view.headings.map((heading, place) => {
    const text = row.cells[place];
    if (heading === "arm") return rowHeading(text);
    if (heading === "state") return make("td", "state", tag(text));
    const cell = make("td", ["", "#"].includes(heading) ? "mark" : "number", text);
    cell.dataset.heading = heading;
    return cell;
  });
  return make("tr", row.chosen ? "selected" : "", ...cells, plot(row, view));
}

function headingRow({ headings, axis, is_relative: hasZero }) {
  const cell = (className, ...content) => Object.assign(make("th", className, ...content), { scope: "col" });
  const isText = (heading) => ["", "#", "arm", "state"].includes(heading);
  const cells = headings.map((heading) => cell(isText(heading) ? "" : "number", heading === "arm" ? "item" : heading));
  const ticks = (hasZero ? [axis[0], 0, axis[1]] : axis).map((x) => make("span", "", Number(x.toPrecision(3))));
  const scale = cell("plot", make("span", "axis", ...ticks));
  scale.setAttribute("aria-hidden", "true");
  return make("tr", "", ...cells, scale);
}

// Each part has an ID of its own, so that a table keeps its place while its rows are redrawn.
function viewCard(number) {
  const part = (name, tag) => Object.assign(make(tag, ""), { id: `${name}${number || ""}` });
  const table = make("div", "scroll tall", make("table", "items", part("headings", "thead"), part("items", "tbody")));
  table.tabIndex = 0;
  table.setAttribute("role", "region");
  table.setAttribute("aria-labelledby", `headline${number || ""}`);
  return make("section", "card", part("title", "p"), part("headline", "h2"), part("summary", "div"), part("warnings", "div"), table, part("legend", "div"));
}

function drawView(view, number) {
  const id = (name) => `${name}${number || ""}`;
  draw(id("title"), view.title, (text) => (text ? [make("span", "note", "Further question, ", isolated(text))] : []));
  draw(id("headline"), view.headline, (text) => [spelt(text)]);
  draw(id("summary"), view.notes, (all) => paragraphs(all, ""));
  draw(id("warnings"), view.warnings, (all) => paragraphs(all, "banner warn"));
  draw(id("headings"), [view.headings, view.axis], () => [headingRow(view)]);
  draw(id("items"), [view.rows, view.axis], () => view.rows.map((row) => itemRow(row, view)));
  draw(id("legend"), view.legend, (all) => paragraphs(all, "note"));
}

function raterRow(rater) {
  const counts = COUNTS.map((name) => make("td", "number", whole(rater[name])));
  const code = make("td", "", make("code", "", rater.code ?? ""));
  const standing = make("td", "", tag(rater.state, STATES[rater.state]));
  return make("tr", "", rowHeading(rater.id), standing, code, ...counts, make("td", "", rater.note));
}

// The buttons stay while their counts change, so none loses the focus.
function drawRaters() {
  const { raters, outcomes } = state;
  const withState = (name) => raters.filter((rater) => name === null || rater.state === name);
  for (const [name, button] of filters) {
    const count = withState(name).length;
    button.hidden = !count && name !== null && name !== filter;
    button.setAttribute("aria-pressed", name === filter);
    draw(button.id, `${whole(count)} ${STATES[name] ?? "in all"}`);
  }
  draw("withdrawn", outcomes.withdrawn ? `and ${whole(outcomes.withdrawn)} who withdrew` : "");
  draw("raters", withState(filter), (all) => all.map(raterRow).reverse());
  $("approval").hidden = !state.approve.length;
  const ids = state.approve.join("\n");
  if ($("approve").value !== ids) {
    $("approve").value = ids;
    $("copy").textContent = "Copy IDs";
  }
}

function filterButton(name) {
  const button = Object.assign(make("button", ""), { type: "button", id: `filter-${name}`, hidden: true });
  button.addEventListener("click", () => {
    filter = name;
    drawRaters();
  });
  return button;
}

function waitingText(waiting) {
  if (!waiting) return "";
  const { rater, item, silent, lease_left: left } = waiting;
  const what = item === null ? `the session of "${rater}"` : `a rating of "${item}" by "${rater}"`;
  const sign = silent < QUIET ? "who is at work" : `who has been silent for ${whole(silent)} s`;
  const then = item === null ? "the session is dropped" : "the task goes to someone else";
  const lease = silent < QUIET ? "" : ` After ${whole(left)} s more, ${then}.`;
  return `The result waits for ${what}, ${sign}.${lease}`;
}

function recruitTexts(recruit) {
  if (!recruit) return ["0", "The study has ended. Close recruiting."];
  const { about, most } = recruit;
  if (most === 0) return ["0", "every place is filled or held"];
  if (about === null) return [most === null ? "–" : `up to ${whole(most)}`, "no estimate yet"];
  if (!state.stops_early) return [whole(most), "to fill every place"];
  if (about === most) return [`up to ${whole(most)}`, "the closest items may need more"];
  return [`about ${whole(about)}`, `a rough guess${most === null ? "" : `; at most ${whole(most)}`}`];
}

function render() {
  const status = state.paused ? "paused" : state.status;
  $("status").className = `tag ${status}`;
  draw("status", STATUS[status] ?? status);
  draw("pause", state.paused ? "Resume" : "Pause");
  $("pause").disabled = $("stop").disabled = state.status !== "running";
  $("needs-raters").hidden = !state.needs_raters;
  $("people-card").hidden = state.people === null;
  draw("people", whole(state.people ?? 0));
  draw("people-note", state.places ? `of ${state.stops_early ? "at most " : ""}${whole(state.places)}` : "no limit set");
  draw("counted", whole(state.counted));
  const budget = state.budget ? `of a budget of ${whole(state.budget)}; ` : "";
  draw("counted-note", `${budget}${whole(state.late)} late, ${whole(state.skipped)} skipped`);
  draw("epsilon", state.has_claim ? roundedUp(state.epsilon) : "–");
  draw("epsilon-note", `aim: ${state.epsilon_requested}; ${state.guarantee}`);
  const [recruit, recruitNote] = recruitTexts(state.recruit);
  draw("recruit", recruit);
  draw("recruit-note", recruitNote);
  draw("present", whole(state.present));
  draw("present-note", `${state.idle ? `${whole(state.idle)} waiting; ` : ""}${whole(state.per_minute)} ratings a minute`);
  draw("waiting", waitingText(state.waiting), sentence);
  while ($("views").children.length < state.views.length) $("views").append(viewCard($("views").children.length));
  state.views.forEach(drawView);
  drawRaters();
}

// What `read` makes of the server's answer, or null if there is no good one.
async function request(address, method, read) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), PATIENCE);
  try {
    const response = await fetch(address, { method, signal: giveUp.signal });
    clearTimeout(timer);
    return response.ok ? await read(response) : null;
  } catch {
    return null;
  }
}

async function call(action) {
  const number = ++calls;
  const address = `api/dashboard${action ? `/${action}` : ""}${location.search}`;
  const answer = await request(address, action ? "POST" : "GET", (response) => response.json());
  $("offline").hidden = Boolean(answer);
  if (answer && number > shownCall) {
    [state, shownCall] = [answer, number];
    render();
  }
  return Boolean(answer);
}

async function act(action, name) {
  draw("undone", "");
  if (!(await call(action))) draw("undone", `${name} did not get through: the server does not answer. Try again once it is back.`);
}

async function download(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const file = await request(link.href, "GET", (response) => response.blob());
  draw("undone", file ? "" : "Nothing was exported: the server does not answer. `bestk export` reads the journal without it.");
  if (!file) return;
  const href = URL.createObjectURL(file);
  Object.assign(make("a", ""), { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const filters = new Map([null, ...Object.keys(STATES)].map((name) => [name, filterButton(name)]));
$("outcomes").append(...filters.values(), Object.assign(make("span", "note"), { id: "withdrawn" }));
$("copy").addEventListener("click", async () => {
  $("approve").select();
  // Over plain HTTP there is no clipboard, and the selection has to do.
  const isCopied = await navigator.clipboard?.writeText($("approve").value).then(() => true, () => false);
  $("copy").textContent = isCopied ? "Copied" : "Selected: now copy them";
});
$("rater-link").textContent = $("rater-link").href;
$("pause").addEventListener("click", async ({ currentTarget: button }) => {
  // The button changes its meaning, so the second half of a double click must not reach it.
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  await Promise.all([state?.paused ? act("resume", "Resume") : act("pause", "Pause"), sleep(DOUBLE_CLICK)]);
  button.removeAttribute("aria-disabled");
});
$("stop").addEventListener("click", () => {
  const isCut = state && state.people !== null && (state.present || state.waiting);
  const cut = isCut ? " Sessions under way are lost, which can make the result approximate. To let them finish, pause first." : "";
  if (confirm(`Stop the study? Raters get their codes, and \`bestk resume\` can go on later.${cut}`)) act("stop", "Stop");
});
for (const link of document.querySelectorAll("a[download]")) link.addEventListener("click", download);

for (;;) {
  await call();
  await sleep(1000);
}
