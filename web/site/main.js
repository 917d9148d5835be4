// Loads the lab, and says why if it cannot run.

import init, { Page, simulate } from "./hooke_web.js";
import { moduleBytes } from "./size.js";

const NEWER = "A current Chrome, Edge, Firefox or Safari will do.";
const LARGEST_FILE = 64 * 2 ** 20;
// A module with one function, which makes a vector: it is valid only where WebAssembly has SIMD.
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11];

const [cover, message, progress, restart, picker] = ["cover", "message", "progress", "restart", "picker"].map((id) =>
  document.getElementById(id),
);

function giveUp(why) {
  message.textContent = why;
  progress.hidden = true;
  cover.hidden = false;
}

async function lack() {
  if (typeof WebAssembly !== "object" || !WebAssembly.validate(Uint8Array.from(SIMD_PROBE))) {
    return `This browser cannot run the lab, which needs WebAssembly with SIMD. ${NEWER}`;
  }
  const canDraw = document.createElement("canvas").getContext("webgl2") || (await navigator.gpu?.requestAdapter());
  return canDraw ? null : `This browser cannot run the lab, which needs WebGPU or WebGL2. Turn on hardware acceleration, or try another. ${NEWER}`;
}

// The size comes from the build, since a server that compresses the module reports only the compressed one.
async function fetchModule() {
  const response = await fetch(new URL("hooke_web_bg.wasm", import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const reader = response.body.getReader();
  const parts = [];
  let received = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    parts.push(part.value);
    received += part.value.length;
    progress.value = received / moduleBytes;
  }
  return new Blob(parts).arrayBuffer();
}

function watchGraphics(page) {
  const lose = () => {
    clearInterval(watch);
    giveUp("The browser has taken the graphics adapter from the lab. Reload the page to go on with your scene.");
  };
  const watch = setInterval(() => page.graphicsFailure() && lose(), 1000);
  document.getElementById("lab").addEventListener("webglcontextlost", lose);
}

// An event that is stopped on its way to the canvas is left to the browser, which scrolls the page around the lab.
function shareScrolling(page) {
  const leave = (types, isLeft) => {
    for (const type of types) addEventListener(type, (event) => isLeft(event) && event.stopPropagation(), { capture: true, passive: true });
  };
  let isScrolling = false;
  leave(["wheel"], (event) => !event.ctrlKey && !page.takesWheel());
  leave(["pointerdown"], (event) => {
    if (event.isPrimary) isScrolling = event.pointerType === "touch" && !page.takesTouch(event.clientX, event.clientY);
    // The lab must learn of a finger from its touch, or it would take it for a mouse.
    return event.pointerType === "touch";
  });
  leave(["pointerup", "touchstart", "touchmove", "touchend", "touchcancel"], () => isScrolling);
}

function connect(page) {
  if (location.hash.length > 1) page.followLink(location.hash);
  addEventListener("hashchange", () => page.followLink(location.hash.length > 1 ? location.hash : "#v=1&example=pluck"));
  picker.addEventListener("change", async () => {
    for (const file of [...picker.files]) page.openFile(file.name, new Uint8Array(await file.slice(0, LARGEST_FILE + 1).arrayBuffer()));
    picker.value = "";
  });
  addEventListener("error", ({ error }) => {
    if (!(error instanceof WebAssembly.RuntimeError)) return;
    giveUp(`The lab has stopped: ${page.crash() ?? "it ran out of memory"}.`);
    restart.hidden = false;
  });
  watchGraphics(page);
  shareScrolling(page);
  window.hooke = { status: () => JSON.parse(page.status()), simulate: (scene) => JSON.parse(simulate(scene)) };
}

async function start() {
  const lacking = await lack();
  if (lacking) return giveUp(lacking);
  const bytes = await fetchModule();
  message.textContent = "Starting…";
  await init({ module_or_path: bytes });
  const canvas = document.getElementById("lab");
  const isFramed = window.self !== window.top;
  document.documentElement.classList.toggle("framed", isFramed);
  connect(await Page.start(canvas));
  cover.hidden = true;
  if (!isFramed) canvas.focus();
}

start().catch((error) => giveUp(`The lab could not start: ${error.message ?? error}. Reload the page, or try another browser.`));
