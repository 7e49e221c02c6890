const POLL_MS = 100, RETRY_MS = 1000, SMALLER = 0.2;
const MOST_DEG = 180, MOST_M = 1; // of a move that waits its turn, so that letting go soon stops it

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const keys = [...byId("keys").children], moves = [...byId("moves").children];
const screen = byId("screen"), view = byId("view"), delay = byId("delay");
let state;

async function ask(name, options) {
  const answer = await fetch(name, options);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

// One at a time, so that presses arrive in order. A failure is told by `watch`.
let sent = Promise.resolve();
function send(name, fields) {
  return (sent = sent.then(() => ask(name, { method: "POST", body: JSON.stringify(fields) })).catch(() => 0));
}

// Keys behave as the device's: a press is told on the way up, unless it became a hold.
const strokes = new Map();
function down(number) {
  if (!state || strokes.has(number)) return;
  const since = performance.now();
  const stroke = { tell: (kind) => send("key", { number, kind, down_for_s: (performance.now() - since) / 1000 }) };
  const held = () => {
    stroke.tell(stroke.wasHeld ? "repeat" : "hold");
    stroke.wasHeld = true;
    stroke.timer = setTimeout(held, 1000 * state.repeat_s);
  };
  stroke.timer = setTimeout(held, 1000 * state.hold_s);
  strokes.set(number, stroke);
  keys[number].classList.add("down");
}

function up(number, counts = true) {
  const stroke = strokes.get(number);
  if (!strokes.delete(number)) return;
  clearTimeout(stroke.timer);
  keys[number].classList.remove("down");
  if (counts && !stroke.wasHeld) stroke.tell("press");
}

keys.forEach((key, number) => {
  key.onpointerdown = (event) => {
    if (event.button) return;
    key.setPointerCapture(event.pointerId);
    down(number);
  };
  key.onpointerup = () => up(number);
  key.onpointercancel = () => up(number, false);
  key.oncontextmenu = (event) => event.preventDefault(); // a long touch is a hold
  key.onclick = (event) => {
    if (event.detail || event.pointerType) return; // left over: Enter, Space or a screen reader
    down(number);
    up(number);
  };
});

// Moves take time, as a hand's do. Those asked for meanwhile are added up.
let wanted = {}, isMoving = false;
async function move(name, by) {
  const most = name.endsWith("_m") ? MOST_M : MOST_DEG;
  wanted[name] = Math.max(-most, Math.min(most, (wanted[name] ?? 0) + by));
  if (isMoving) return;
  isMoving = true;
  while (Object.keys(wanted).length) {
    const fields = wanted;
    wanted = {};
    await pause(1000 * (await send("move", fields)) - 50);
  }
  isMoving = false;
}

const nudge = ({ dataset }, event) => move(dataset.move, dataset.by * (event.shiftKey ? SMALLER : 1));
for (const button of moves) button.onclick = (event) => nudge(button, event);

let grip;
view.onpointerdown = (event) => {
  view.setPointerCapture(event.pointerId);
  grip = event;
};
view.onlostpointercapture = () => (grip = null);
view.onpointermove = (event) => {
  if (!state || grip?.pointerId !== event.pointerId) return;
  const degPerPx = state.hfov_deg / view.clientWidth;
  move("turn_deg", (grip.clientX - event.clientX) * degPerPx);
  move("tilt_deg", (event.clientY - grip.clientY) * degPerPx);
  grip = event;
};

const numberOf = (event) => /^(?:Digit|Numpad)([1-4])$/.exec(event.code)?.[1] - 1;
onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const button = moves.find((each) => each.dataset.key === event.code);
  if (numberOf(event) >= 0) down(numberOf(event));
  else if (button) nudge(button, event);
  else return;
  event.preventDefault();
};
onkeyup = (event) => up(numberOf(event));
onblur = () => keys.forEach((_, number) => up(number, false));
delay.onchange = () => send("delay", { on: delay.checked });

function load(image, name) {
  image.src = `${name}?${performance.now()}`;
  return image.decode();
}

async function show(next) {
  const changed = (name) => JSON.stringify(next[name]) !== JSON.stringify(state?.[name]);
  if (changed("refreshes")) await load(screen, "screen.png");
  if (changed("stance")) await load(view, "view.jpg");
  if (changed("delay")) delay.checked = next.delay;
  for (const site of state ? [] : next.sites) {
    const button = byId("sites").appendChild(document.createElement("button"));
    button.textContent = site;
    button.onclick = () => send("jump", { site });
  }
  screen.alt = next.words.join(". ");
  screen.classList.toggle("refreshing", next.refreshing);
  byId("refreshing").hidden = !next.refreshing;
  keys.forEach((key, number) => (key.ariaLabel = `${number + 1}: ${next.keys[number] || "nothing"}`));
  const { heading_deg, pitch_deg, roll_deg, east_m, north_m } = next.stance;
  const metres = (value) => Math.round(value * 10) / 10;
  byId("stance").textContent =
    `Heading ${Math.round(heading_deg + 360) % 360}°, pitch ${Math.round(pitch_deg)}°, ` +
    `roll ${Math.round(roll_deg)}°, ${metres(east_m)} m east, ${metres(north_m)} m north`;
  state = next;
}

async function watch() {
  try {
    await show(await ask("state.json"));
    byId("notice").textContent = "";
    setTimeout(watch, POLL_MS);
  } catch {
    byId("notice").textContent = "The simulator has stopped. Run “lookback simulate” to start another.";
    setTimeout(watch, RETRY_MS);
  }
}

watch();
