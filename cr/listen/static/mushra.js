import { Player } from "./player.js";
import { form, remaining, save, send, state } from "./trial.js";

const buttons = new Map([...form.querySelectorAll("[data-sound]")].map((button) => [button.dataset.sound, button]));
const rows = [...form.querySelectorAll(".version")];
const sliders = rows.map((row) => row.querySelector("input"));
const stop = document.getElementById("stop");
const player = new Player(true, draw);
let selected = -1; // the version last played, which the arrow keys rate
let last = "clean"; // the sound last played, which Space starts again

function draw() {
  for (const [name, button] of buttons) {
    button.disabled = false;
    button.setAttribute("aria-pressed", name === player.playing);
  }
  stop.disabled = player.playing === null;
  state.forEach(({ answer, plays }, slot) => {
    rows[slot].classList.toggle("selected", slot === selected);
    rows[slot].classList.toggle("rated", answer !== null);
    rows[slot].querySelector(".rating").textContent = answer ?? "–";
    sliders[slot].disabled = !plays;
    if (answer !== null) sliders[slot].value = answer;
  });
  const numbers = (missing) => state.flatMap((entry, slot) => (missing(entry) ? [slot + 1] : [])).join(", ");
  const unplayed = numbers((entry) => !entry.plays);
  const unrated = numbers((entry) => entry.answer === null);
  remaining(unplayed ? `Still to play: ${unplayed}` : unrated && `Still to rate: ${unrated}`);
}

function play(name) {
  if (!buttons.has(name) || name === player.playing) return;
  if (name in state) {
    selected = Number(name);
    state[selected].plays += 1;
    save();
  }
  player.play((last = name));
}

function rate(slot, value) {
  if (slot !== selected) play(String(slot)); // nobody rates one version while hearing another
  state[slot].answer = Math.max(0, Math.min(100, value));
  save();
  draw();
}

function select(slot) {
  if (!(slot in state)) return;
  play(String(slot));
  sliders[slot].focus();
}

function nudge(step) {
  const focused = sliders.indexOf(document.activeElement);
  const slot = focused < 0 ? selected : focused;
  if (slot >= 0) rate(slot, sliders[slot].valueAsNumber + step);
}

function shortcut({ key, shiftKey, target }) {
  const step = shiftKey ? 10 : 1;
  if (/^[1-9]$/.test(key)) return () => select(key - 1);
  if ((key === "Enter" || key === " ") && target.matches("summary, #send")) return undefined;
  if (key === "Enter" && target.matches("button")) return undefined;
  return {
    arrowdown: () => select((selected + 1) % state.length),
    arrowup: () => select((selected > 0 ? selected : state.length) - 1),
    arrowleft: () => nudge(-step),
    arrowright: () => nudge(step),
    c: () => play("clean"),
    d: () => play("damaged"),
    " ": () => (player.playing === null ? play(last) : player.stop()),
    enter: send,
  }[key.toLowerCase()];
}

await player.load([...buttons.keys()]);
for (const [name, button] of buttons) {
  button.addEventListener("click", () => (name in state ? select(Number(name)) : play(name)));
}
sliders.forEach((slider, slot) => {
  // A tap on the thumb moves nothing, but it is still a rating.
  for (const type of ["input", "pointerup"]) {
    slider.addEventListener(type, () => slider.disabled || rate(slot, slider.valueAsNumber));
  }
});
stop.addEventListener("click", () => player.stop());
addEventListener("keydown", (event) => {
  const action = event.ctrlKey || event.metaKey || event.altKey || form.inert ? undefined : shortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
});
draw();
