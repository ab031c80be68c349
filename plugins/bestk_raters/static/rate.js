// The rater's way through a study: consent, practice, tasks, a comment, and a code at the end.

import { Refusal, keepCopy } from "./connection.js";
import { $, direction, sleep, study, word, write } from "./page.js";
import { Preview, Session } from "./session.js";
import { TaskView } from "./task.js";

const REDIRECT_SECONDS = 4;
const CALL_SECONDS = 5;
// The second half of a double tap must not land on the next screen.
const SETTLE_SECONDS = 0.5;
// After this long without the server, the rater is told what else they can do.
const LONG_OUTAGE_SECONDS = 30;

const query = new URLSearchParams(location.search);
const isPreview = query.has("preview");
const session = new (isPreview ? Preview : Session)(query, onConnection);
const view = new TaskView({
  onAnswer: (task, body) => moveOn(task, () => session.answer(task.task, body)),
  onSkip: (task, isMediaMissing) => moveOn(task, () => session.skip(task.task, isMediaMissing)),
  onDraft: ({ task }, draft) => session.remember("draft", { task, ...draft }),
});
let needsPractice = false;
let redirect, settling;
let lastActive = 0;
let downSince = null;

function onConnection(state) {
  downSince = state === "up" ? null : (downSince ?? Date.now());
  const isLong = downSince !== null && Date.now() > downSince + LONG_OUTAGE_SECONDS * 1000;
  const advice = isLong ? ` ${word("still_offline", { rater: session.rater })}` : "";
  const trouble = session.recall("comment")
    ? word("comment_unsent")
    : word(state === "slow" ? "slow" : "offline") + advice;
  write($("connection"), state === "up" ? "" : trouble);
  $("connection").hidden = state === "up";
  view.setOffline(state !== "up");
}

function show(name) {
  for (const screen of document.querySelectorAll("[data-screen]"))
    screen.hidden = screen.id !== name;
  window.scrollTo(0, 0);
  $(name).querySelector("h1").focus({ preventScroll: true });
}

function settle() {
  clearTimeout(settling);
  document.body.classList.add("settling");
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLE_SECONDS * 1000);
}

// `name` is that of the message's words.
function tell(name, { code, url, detail } = {}) {
  const said = JSON.stringify([name, code, url]);
  if (!$("message").hidden && $("message").dataset.said === said) return;
  view.lock();
  $("message").dataset.said = said;
  write($("message-title"), word(`${name}_title`));
  write($("message-text"), [detail, word(name)].filter(Boolean).join(" "));
  $("code").textContent = code ?? "";
  $("code-box").hidden = !code;
  $("copy").textContent = word("copy");
  $("reconsider").hidden = !session.recall("declined");
  // A colleague who came without an ID has no panel to go back to.
  $("return-box").hidden = !(url && session.fromPanel);
  if (url) $("return").href = url;
  show("message");
}

function returnToPanel() {
  // Whoever has come back by the Back button wants to see their code.
  const hasComeBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if ($("return-box").hidden || (hasComeBack && !lastActive)) return;
  $("returning").hidden = false;
  clearTimeout(redirect);
  redirect = setTimeout(() => location.assign($("return").href), REDIRECT_SECONDS * 1000);
}

function stay() {
  clearTimeout(redirect);
  $("returning").hidden = true;
}

async function attempt(act) {
  try {
    await act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.refused) return tell(error.refused);
    if (error.status === 403) return tell("bad_link");
    if (error.status !== 401 && error.status !== 409)
      return tell("error", { detail: error.message });
    // The server has another study now, or has erased this rater. Either way, it must ask again.
    session.remember("consent", null);
    location.reload();
  }
}

async function start() {
  $("agree").disabled = $("decline").disabled = true;
  session.remember("consent", true);
  await attempt(async () => {
    needsPractice = await session.open();
    await advance();
  });
}

// The server hears of it only if it knows the rater already, from another tab or browser.
async function decline(isSure) {
  $("agree").disabled = $("decline").disabled = true;
  await session.look();
  const needsWarning = study.under_way && !isSure && !isPreview;
  if (!needsWarning) {
    const ending = isPreview ? {} : study.known ? await session.decline() : study.no_consent;
    session.remember("declined", ending);
  }
  $("agree").disabled = $("decline").disabled = false;
  if (!needsWarning) return showDeclined();
  settle();
  show("under-way");
}

function showDeclined() {
  const ending = session.recall("declined");
  settle();
  // The page has the study's code of today.
  tell(ending.known ? "took_part" : "no_consent", ending.code ? study.no_consent : ending);
  returnToPanel();
}

function moveOn(task, send) {
  return attempt(async () => {
    if (task.practice) session.remember("practised", task.done + 1);
    else await send();
    await advance(task.practice ? word("practice_over") : "");
  });
}

async function advance(note = "") {
  const done = session.recall("practised") ?? 0;
  const practice = needsPractice && study.practice[done];
  if (practice) {
    const most = study.practice.length;
    const task = { ...practice, task: `practice ${done}`, practice: true, done, most };
    return showTask(task, `${word("practice")}\n${practice.note}`.trim());
  }
  for (;;) {
    const { status, data } = await session.next();
    if (status === 410) return end(data);
    if (status === 200) return showTask(data, note);
    tell(data.wait === "paused" ? "paused" : "busy");
    await sleep(0.5 + Math.random());
  }
}

function showTask(task, note) {
  settle();
  show("rating");
  const draft = session.recall("draft");
  view.show(task, note, draft?.task === task.task && draft);
}

// The ending is kept in the browser, so that the code needs the server no more.
async function end(ending) {
  view.lock();
  settle();
  // A place may come free.
  if (ending.outcome !== "full") session.remember("ending", ending);
  session.remember("draft", null);
  if (ending.comment) {
    $("comment-text").value = session.recall("comment_draft") ?? "";
    return show("comment");
  }
  const name = { completed: ending.study_over && "study_over", no_consent: "took_part" }[
    ending.outcome
  ];
  tell(name || ending.outcome, ending);
  if (session.recall("comment")) {
    // No refusal may take the code off the page.
    await session.comment(session.recall("comment")).catch(() => {});
    session.remember("comment", null);
  }
  returnToPanel();
}

// The study file's code or address may have been corrected since the browser kept them.
async function renewEnding() {
  // Opening a session would bring back a rater who has been erased.
  if (!(await session.look()) || !study.known) return;
  await session.open();
  const { status, data } = await session.next();
  const kept = session.recall("ending");
  if (status !== 410 || (data.code === kept.code && data.url === kept.url)) return;
  await end({ ...data, comment: kept.comment });
}

// Renews the lease of a rater who is still at it, and catches up with their other tabs.
async function checkIn() {
  const { task } = view;
  if (!task) return;
  if (task.practice) return session.open();
  const { data } = await session.next();
  if (view.task === task && data.task !== task.task) {
    view.lock();
    await advance();
  }
}

// While someone reads the consent form, the study may fill up, or they may begin elsewhere.
async function lookAgain() {
  await session.look();
  if (study.full && !$("agree").disabled && !$("welcome").hidden) arrive();
}

async function keepInTouch() {
  const seconds = Math.min(CALL_SECONDS, study.lease / 3);
  for (;;) {
    const since = performance.now();
    await sleep(seconds);
    if (!$("welcome").hidden) await lookAgain();
    else if (lastActive > since || view.isPlaying) await attempt(checkIn);
  }
}

function arrive() {
  if (session.recall("ending")) {
    end(session.recall("ending"));
    renewEnding().catch(() => {}); // No refusal may take the code off the page.
  } else if (study.refused && !isPreview) tell(study.refused);
  else if (session.recall("consent")) start();
  else if (session.recall("declined")) showDeclined();
  else if (study.full && !isPreview) end({ outcome: "full", ...study.full });
  else if ($("welcome").hidden) show("welcome");
}

$("agree").addEventListener("click", start);
$("decline").addEventListener("click", () => attempt(() => decline(false)));
$("go-on").addEventListener("click", start);
$("withdraw").addEventListener("click", () => attempt(() => decline(true)));
$("reconsider").addEventListener("click", () => {
  stay();
  settle();
  session.remember("declined", null);
  show("welcome");
});
$("comment-text").addEventListener("input", ({ target }) => {
  target.dir = direction(target.value);
  session.remember("comment_draft", target.value);
});
$("finish").addEventListener("click", () => {
  session.remember("comment_draft", null);
  session.remember("comment", $("comment-text").value.trim());
  end({ ...session.recall("ending"), comment: false });
});
$("copy").addEventListener("click", async () => {
  getSelection().selectAllChildren($("code"));
  try {
    await navigator.clipboard.writeText($("code").textContent);
    $("copy").textContent = word("copied");
  } catch {
    // There is no clipboard without HTTPS; the code is then left selected.
  }
});
for (const name of ["pointermove", "pointerdown", "keydown", "scroll"]) {
  addEventListener(name, () => (lastActive = performance.now()), { passive: true });
}
addEventListener("pagehide", stay);
// Also fires on coming back through the browser's history.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  if (session.recall("ending") && !$("message").hidden) renewEnding().catch(() => {});
  else attempt(checkIn);
});

for (const each of document.querySelectorAll("[dir=auto]")) each.dir = direction(each.textContent);
$("preview").hidden = !isPreview;
arrive();
keepInTouch();
if (!isPreview) keepCopy();
