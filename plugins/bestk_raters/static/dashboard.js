// Text from the study and from raters only ever goes in as text nodes.

const $ = (id) => document.getElementById(id);

const STATUS = { budget: "budget spent", interrupted: "stopped" };
const COUNTS = ["ratings", "counted", "late", "skipped", "checks", "misses"];
const OUTCOMES = { no_consent: "did not consent", full: "turned away" };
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
const percent = (value) => `${(100 * (value - low)) / (high - low)}%`;
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

let state;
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

function row(className, name, state, ...cells) {
  const heading = Object.assign(make("th", "", isolated(name)), { scope: "row" });
  return make("tr", className, heading, make("td", "", make("span", `tag ${state}`, state)), ...cells);
}

function itemRow(item) {
  const track = make("div", `track ${item.state}`);
  if (item.mean !== null) {
    const [interval, mean] = [make("span", "interval"), make("span", "mean")];
    interval.style.left = percent(item.lower ?? low);
    interval.style.right = `calc(100% - ${percent(item.upper ?? high)})`;
    mean.style.left = percent(item.mean);
    track.append(interval, mean);
  }
  const range = item.lower === null ? "–" : `${fixed(item.lower)} – ${fixed(item.upper)}`;
  track.setAttribute("role", "img");
  track.setAttribute("aria-label", range);
  return row(
    item.selected && state.counted ? "selected" : "",
    item.name,
    item.state,
    make("td", "plot", track),
    make("td", "number", fixed(item.mean)),
    make("td", "number wide", range),
    make("td", "number wide", whole(item.ratings)),
  );
}

function raterRow(rater) {
  const counts = COUNTS.map((name) => make("td", "number", whole(rater[name])));
  const code = make("td", "", make("code", "", rater.code ?? ""));
  return row("", rater.id, rater.state, code, ...counts, make("td", "", rater.note));
}

function waitingText(waiting) {
  if (!waiting) return "";
  const { rater, item, silent, lease_left: left } = waiting;
  const what = item === null ? `the session of "${rater}"` : `a rating of "${item}" by "${rater}"`;
  const sign = silent < QUIET ? "who is at work" : `who has been silent for ${whole(silent)} s`;
  const then = item === null ? "the session is dropped" : "the task goes to someone else";
  const lease = silent < QUIET ? "" : ` After ${whole(left)} s more, ${then}.`;
  return `The result waits for ${what}, ${sign}. Later ratings are stored, and are already in the means.${lease}`;
}

function recruitTexts(recruit) {
  if (!recruit) return ["0", "The study has ended. Close recruiting."];
  const { about, most } = recruit;
  if (most === 0) return ["0", "every place is filled or held"];
  if (about === null) return [most === null ? "–" : `up to ${whole(most)}`, "no estimate yet"];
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
  draw("people", whole(state.people ?? 0));
  draw("people-note", state.places ? `of at most ${whole(state.places)}` : "no limit set");
  draw("counted", whole(state.counted));
  const budget = state.budget ? `of a budget of ${whole(state.budget)}; ` : "";
  draw("counted-note", `${budget}${whole(state.late)} late, ${whole(state.skipped)} skipped`);
  draw("epsilon", state.has_claim ? roundedUp(state.epsilon) : "–");
  draw("epsilon-note", `aim: ${state.epsilon_requested}; ${state.guarantee}`);
  const [recruit, recruitNote] = recruitTexts(state.recruit);
  draw("recruit", recruit);
  draw("recruit-note", recruitNote);
  draw("present", whole(state.present));
  draw("present-note", `${whole(state.per_minute)} ratings a minute`);
  draw("summary", state.summary, sentence);
  draw("waiting", waitingText(state.waiting), sentence);
  draw("warnings", state.warnings, (all) => all.map((text) => make("p", "banner warn", ...sentence(text))));
  draw("item-count", whole(state.items.length));
  draw("items", state.items, (all) => all.map(itemRow));
  const outcomes = Object.entries(state.outcomes).map(([name, n]) => `${whole(n)} ${OUTCOMES[name] ?? name}`);
  draw("outcomes", outcomes.join(", ") || "Nobody has come yet.");
  draw("raters", state.raters, (all) => all.map(raterRow).reverse());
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

$("rater-link").textContent = $("rater-link").href;
$("pause").addEventListener("click", async ({ currentTarget: button }) => {
  // The button changes its meaning, so the second half of a double click must not reach it.
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  await Promise.all([state?.paused ? act("resume", "Resume") : act("pause", "Pause"), sleep(DOUBLE_CLICK)]);
  button.removeAttribute("aria-disabled");
});
$("stop").addEventListener("click", () => {
  const cut = state?.present && state.people !== null ? " Sessions under way are lost: to let them finish, pause first." : "";
  if (confirm(`Stop the study? Raters get their codes, and \`bestk resume\` can go on later.${cut}`)) act("stop", "Stop");
});
for (const link of document.querySelectorAll("a[download]")) link.addEventListener("click", download);

for (;;) {
  await call();
  await sleep(1000);
}
