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

export function site() {
  return location.origin + location.pathname;
}

export function showAddress(fragment) {
  if (location.hash !== fragment) history.pushState(null, "", fragment);
}

// A phone or a frame may have no full screen. The lab then only puts its panels away.
export function setFullScreen(isFull) {
  if (isFull && document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(() => {});
  else if (!isFull && isFullScreen()) document.exitFullscreen();
}

export function isFullScreen() {
  return Boolean(document.fullscreenElement);
}
