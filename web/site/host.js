// What the lab asks of the page.

export function pickScene() {
  document.getElementById("picker").click();
}

export function download(name, bytes) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

let audio;
// Safari lets a page make sound only through a context that a touch or a key has started.
for (const kind of ["pointerup", "keydown"]) {
  addEventListener(kind, () => (audio ??= new AudioContext()).resume(), { capture: true });
}

/** Returns why it could not, if it could not. */
export async function play(wav) {
  try {
    audio ??= new AudioContext();
    const source = new AudioBufferSourceNode(audio, { buffer: await audio.decodeAudioData(wav.buffer) });
    source.connect(audio.destination);
    source.start();
  } catch (error) {
    return error.message;
  }
}

export function site() {
  return location.origin + location.pathname;
}

let retry;

// A frame adds nothing to the history of the page around it.
export function showAddress(fragment, isNew) {
  clearTimeout(retry);
  if (location.hash === fragment) return;
  try {
    history[isNew && window.self === window.top ? "pushState" : "replaceState"](null, "", location.pathname + location.search + fragment);
  } catch {
    // Safari allows only so many in a few seconds.
    retry = setTimeout(() => showAddress(fragment, isNew), 1000);
  }
}

export function showTitle(title) {
  document.title = title;
}

/** Returns whether it could. If not, the text is shown, to be copied by hand. */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const field = document.getElementById("link");
    field.value = text;
    document.getElementById("sharing").showModal();
    field.select();
    return false;
  }
}

const KEPT = "hooke/changes/";

/** Returns why it could not, if it could not. */
export function keep(name, text) {
  try {
    localStorage.setItem(KEPT + name, text);
  } catch {
    return "this browser's storage is full, or turned off";
  }
}

// A browser whose storage is turned off throws at any use of it.
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export function forget(name) {
  storage()?.removeItem(KEPT + name);
}

/** The names and the texts, as JSON. */
export function kept() {
  const own = Object.entries(storage() ?? {}).filter(([key]) => key.startsWith(KEPT));
  return JSON.stringify(own.map(([key, text]) => [key.slice(KEPT.length), text]));
}

// A phone or a frame may have no full screen. The lab then only puts its panels away.
export function setFullScreen(isFull) {
  if (isFull && document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(() => {});
  else if (!isFull && isFullScreen()) document.exitFullscreen();
}

export function isFullScreen() {
  return Boolean(document.fullscreenElement);
}
