"use strict";
const KEYS = { arrowleft: "left", 1: "left", t: "tie", 0: "tie", arrowright: "right", 2: "right", s: "skip", u: "undo" };
const element = (id) => document.getElementById(id);
let state = null;
let waiting = false;

async function play(move) {
  // One move at a time: a label is on disk before the next pair appears.
  if (waiting || (!state?.pair && move !== "start" && move !== "undo")) return;
  waiting = true;
  try {
    const body = JSON.stringify({ rater: state?.rater ?? element("name").value, move, key: state?.pair?.key ?? "" });
    const reply = await fetch("move", { method: "POST", body });
    if (reply.status === 403) throw new Error("This link has expired. Open the new one.");
    const answer = await reply.json();
    if (!reply.ok) throw new Error(answer.error);
    show(answer);
  } catch (error) {
    const cause = error instanceof TypeError ? "The server has stopped. Start it again and open its new link." : error.message;
    element("problem").textContent = `Not saved. ${cause}`;
  } finally {
    waiting = false;
  }
}

function show(next) {
  state = next;
  element("problem").textContent = "";
  element("welcome").hidden = true;
  element("work").hidden = false;
  element("pair").hidden = !state.pair;
  element("finished").hidden = Boolean(state.pair);
  element("progress").textContent = `${state.rater}: ${state.done} done, ${state.left} to go`;
  for (const part of ["prompt", "guidance", "left", "right"]) element(part).textContent = state.pair?.[part] ?? "";
  document.activeElement.blur();
  scrollTo(0, 0);
}

// `autofocus` waits for the first frame, and letters typed before it would be missing from the name.
element("name").focus();
element("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  play("start");
});
for (const button of document.querySelectorAll("[data-move]")) {
  button.addEventListener("click", () => play(button.dataset.move));
}
addEventListener("keydown", (event) => {
  const move = KEYS[event.key.toLowerCase()];
  if (state && move && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    play(move);
  }
});
