// Asks the unit what it sees, and shows it. Whatever the unit says goes into the page as text, never as markup.

import { drawBodies, drawPlan } from "./drawing.js";

const LIVE_MS = 90;
const PLAYING_MS = 20;
const RETRY_MS = 1000;
const PATIENCE_MS = 5000;

const $ = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const player = { playing: true, at: 0, ticked: 0 };
let state = null;
let turn = 0.6;
let listed = "";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function say(text, tone) {
  Object.assign($("status"), { textContent: text, className: tone });
}

function showScene() {
  const scene = state?.scene;
  const pictures = scene?.pictures ?? [];
  if ($("pictures").children.length !== pictures.length) {
    const figure = ({ name }) => element("figure", "", Object.assign(new Image(), { alt: name }), element("figcaption", "", name));
    $("pictures").replaceChildren(...pictures.map(figure));
    $("pictures").style.setProperty("--columns", Math.ceil(Math.sqrt(pictures.length)) || 1);
  }
  $("pictures").querySelectorAll("img").forEach((image, n) => (image.src = `data:image/png;base64,${pictures[n].png}`));
  $("sight").textContent = { room: "Silhouettes", corridor: "Depth" }[scene?.kind] ?? "Cameras";
  $("carved").hidden = scene?.kind !== "room";
  if (scene?.kind === "room") drawBodies($("bodies"), scene, turn);
  drawPlan($("plan"), scene);
}

function visitRow(visit) {
  const facts = [`${visit.duration_s.toFixed(1)} s`, visit.direction];
  if (visit.others) facts.push(`with ${visit.others} more`);
  if (visit.outcome === "identified" && !visit.published) facts.push("name not published");
  if (visit.height_m) facts.push(`${visit.height_m.toFixed(2)} m tall`);
  if ("evidence" in visit) facts.push(`evidence ${visit.evidence.toFixed(2)}, needed ${visit.needed?.toFixed(2) ?? "more"}`);
  if (visit.ranking?.length) facts.push(`nearest: ${visit.ranking.map((c) => `${c.person} ${c.score.toFixed(2)}`).join(", ")}`);
  let when = element("time", "", new Date(visit.time).toLocaleTimeString([], { hour12: false }));
  if (state.recording) {
    when = element("button", "", `${visit.began.toFixed(1)} s`);
    when.onclick = () => wind(visit.began, true);
  }
  const heading = element("p", "", element("strong", visit.outcome, visit.person ?? visit.outcome), element("code", "", visit.reason));
  return element("li", "", when, heading, element("p", "", visit.why), element("small", "", facts.join(" · ")));
}

function showHealth(health) {
  const pairs = (table) => Object.entries(table).map(([key, value]) => `${key} ${value}`).join(", ");
  const rows = {
    Cameras: pairs(health.cameras),
    Frames: `${health.fps.toFixed(1)} a second, ${health.dropped_frames} dropped`,
    Latency: `${Math.round(health.latency_ms)} ms`,
    Model: health.model ?? "none",
    Visits: pairs(health.visits),
    "Unknown in a row": health.unknown_run,
    Clock: { true: "synchronized", false: "not synchronized" }[health.clock_synchronized],
    Temperature: health.temperature_c && `${Math.round(health.temperature_c)} °C`,
  };
  const known = Object.entries(rows).filter(([, value]) => value);
  $("health").replaceChildren(...known.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
  $("problems").replaceChildren(...Object.entries(health.problems).map(([part, text]) => element("li", "bad", `${part}: ${text}`)));
}

function show() {
  const { unit, visits, health, recording } = state;
  document.title = `${unit} · gaitway`;
  $("unit").textContent = unit;
  document.querySelector("main").hidden = false;
  $("player").hidden = !recording;
  $("condition").hidden = !health;
  showScene();
  // Lists are rebuilt only when they change, so that text can be selected and buttons pressed.
  if (listed !== (listed = JSON.stringify([visits, health]))) {
    $("visits").replaceChildren(...visits.map(visitRow));
    if (health) showHealth(health);
  }
  if (recording) {
    say(`Recording ${recording.name}`, "");
    Object.assign($("seek"), { max: recording.duration, value: player.at });
    $("clock").value = `${player.at.toFixed(2)} s`;
  } else if (health?.online) say(health.shadow ? "Shadow mode: no names are published" : "Online", "good");
  else say(health ? "Offline" : "Starting", "bad");
}

// An old picture must not pass for a live one.
function blank(message) {
  state = null;
  document.querySelector("main").hidden = $("player").hidden = true;
  say(message, "bad");
}

function wind(at, playing) {
  Object.assign(player, { at: Math.max(0, Math.min(at, state.recording.duration)), playing, ticked: performance.now() });
  $("play").textContent = playing ? "Pause" : "Play";
}

async function ask() {
  if (state?.recording && player.playing) {
    const at = player.at + Math.min((performance.now() - player.ticked) / 1000, 0.25);
    wind(at, at < state.recording.duration);
  }
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(`state?at=${player.at.toFixed(3)}`, { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
  $("login").hidden = reply.status !== 401;
  if (reply.status === 401) return blank(token ? "Wrong token" : "This page needs its token");
  if (!reply.ok) return blank("Without a token, this page opens only as localhost");
  state = await reply.json();
  show();
}

function takeToken() {
  if (!location.hash) return;
  sessionStorage.setItem("token", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value.trim().replace(/[^!-~]/g, "?"));
};
$("play").onclick = () => wind(player.at < state.recording.duration ? player.at : 0, !player.playing);
$("back").onclick = () => wind(player.at - state.recording.step, false);
$("forward").onclick = () => wind(player.at + state.recording.step, false);
$("seek").oninput = () => wind($("seek").valueAsNumber, false);
$("bodies").onpointermove = (event) => {
  if (event.buttons) turn += event.movementX / 80;
};
addEventListener("hashchange", takeToken);
takeToken();

for (;;) {
  await new Promise(requestAnimationFrame); // a hidden tab asks for nothing
  await ask().catch(() => blank("No connection"));
  await sleep(!state ? RETRY_MS : state.recording && player.playing ? PLAYING_MS : LIVE_MS);
}
