const byId = (id) => document.getElementById(id);

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const { first, lines, pictures, opinions } = await unpack(byId("data").textContent);
const moves = [...byId("moves").children];
const last = pictures.length - 1;
let shown = 0;
let timer = null;

function show(index) {
  moves[shown].removeAttribute("aria-current");
  shown = Math.max(0, Math.min(last, index));
  moves[shown].setAttribute("aria-current", "step");
  byId("moves").scrollTop = moves[shown].offsetTop - byId("moves").clientHeight / 2;
  byId("picture").innerHTML = pictures[shown].split(" ").map((line) => lines[line]).join("");
  byId("slider").value = shown;
  byId("counter").textContent = `Move ${first + shown} of ${first + last}`;
  showOpinion(opinions[shown], moves[shown + 1]?.lastChild.textContent);
}

function showOpinion(opinion, played) {
  byId("value").textContent = opinion
    ? `Value for the seat to move: ${opinion.value < 0 ? "" : "+"}${opinion.value.toFixed(2)}`
    : "No decision here.";
  const rows = (opinion?.moves ?? []).map(([name, chance]) => bar(name, chance, name === played));
  byId("probabilities").replaceChildren(...rows);
}

function bar(name, chance, played) {
  const row = document.createElement("li");
  const percent = `${(100 * chance).toFixed(1)}%`;
  row.style.setProperty("--share", percent);
  row.classList.toggle("played", played);
  for (const words of [played ? `${name} (played)` : name, percent]) {
    row.appendChild(document.createElement("span")).textContent = words;
  }
  return row;
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playFrom(index) {
  show(index);
  byId("play").textContent = "Pause";
  if (shown === last) pause();
  else timer = setTimeout(() => playFrom(shown + 1), Number(byId("speed").value));
}

function goTo(index) {
  pause();
  show(index);
}

const controls = {
  start: () => goTo(0),
  back: () => goTo(shown - 1),
  play: () => (timer === null ? playFrom(shown === last ? 0 : shown + 1) : pause()),
  next: () => goTo(shown + 1),
  end: () => goTo(last),
};
const keys = { Home: "start", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "end" };

for (const [id, control] of Object.entries(controls)) byId(id).onclick = control;
moves.forEach((move, index) => (move.onclick = () => goTo(index)));
byId("slider").oninput = (event) => goTo(Number(event.target.value));
document.onkeydown = (event) => {
  if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  controls[keys[event.key]]();
};

byId("slider").max = last;
byId("policy").hidden = !opinions.some(Boolean);
show(0);
