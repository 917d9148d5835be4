// The built site, used in a real browser.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";

import { WEBGPU, hooke, launch } from "../browser.js";

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "hooke-"));
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

const MIDDLE = [770, 200];
const scenes = JSON.parse(hooke("scenes", "--json"));
const oneOfEachKind = scenes.filter((scene, index) => scenes.findIndex((other) => other.kind === scene.kind) === index);
const linkTo = (text) => `#v=1&scene=${deflateSync(text).toString("base64url")}`;
const gap = (a, b) => a.reduce((most, x, index) => Math.max(most, Math.abs(x - b[index])), 0);
const follow = (page, fragment) => page.evaluate((fragment) => (location.hash = fragment), fragment);

/** Opens the lab, and checks afterwards that nothing went wrong unseen. */
function inLab(name, fragment, options, use) {
  test(name, async (context) => {
    const visit = await browser.visit(fragment, options);
    context.after(visit.close);
    await use(visit);
    assert.deepEqual(visit.errors, []);
  });
}

async function pause({ page, until, frames }) {
  await page.keyboard.press("Space");
  await until((lab) => !lab.playing);
  await frames();
  return until(() => true);
}

inLab("a scene of each kind opens, moves and is dragged", "", {}, async (visit) => {
  const { page, until, frames } = visit;
  for (const { name, title, kind } of oneOfEachKind) {
    await follow(page, `#v=1&example=${name}`);
    const first = await until((lab) => lab.title === title && lab.time > 0);
    await until((lab) => gap(lab.state, first.state) > 1e-6);
    const before = await pause(visit);
    const picture = await page.screenshot();
    const [x, y] = before.handle;
    const isPulled = kind === "cloth" || kind === "springs";
    // A taut rope can follow only toward the middle of the view.
    const angle = isPulled ? Math.atan2(MIDDLE[1] - y, MIDDLE[0] - x) : -0.7;
    const along = (distance) => [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
    for (const move of [() => page.mouse.move(x, y), () => page.mouse.down(), () => page.mouse.move(...along(40)), () => page.mouse.move(...along(80))]) {
      await move();
      await frames();
    }
    if (isPulled) {
      // These are pulled while time runs.
      await page.keyboard.press("Space");
      await until((lab) => lab.time > before.time + 0.5 && gap(lab.handle, along(80)) < 25);
    } else {
      await until((lab) => lab.time === before.time && gap(lab.state, before.state) > 1e-3);
    }
    await page.mouse.up();
    assert.notDeepEqual(await page.screenshot(), picture, name);
  }
});

inLab("its numbers are the desktop's", "", {}, async (visit) => {
  await visit.until((lab) => lab.time > 0);
  await pause(visit);
  for (const { name, kind } of oneOfEachKind) {
    const duration = { blocks: 20, cloth: 0.2, springs: 0.2 }[kind] ?? 2;
    const text = hooke("show", name).replace(/^\[run\]\n(.+\n)*/m, "") + `\n[run]\nduration = ${duration}\n`;
    writeFileSync(join(folder, "scene.toml"), text);
    const { position, velocity } = JSON.parse(hooke("run", join(folder, "scene.toml"), "--json"));
    const { state } = await visit.page.evaluate((text) => window.hooke.simulate(text), text);
    const difference = gap([...position, ...velocity], state);
    assert.ok(difference < 1e-8, `${name} differs by ${difference}`);
  }
});

inLab("a copied link opens the changed scene, and the desktop opens it too", linkTo("model = { kind = 'cloth', particles = 3 } # mine"), {}, async (visit) => {
  const { page, until, frames } = visit;
  await until((lab) => lab.title === "cloth");
  const { handle } = await pause(visit);
  await page.mouse.move(...handle);
  await frames();
  await page.mouse.click(...handle);
  await frames();
  await page.keyboard.press("l");
  await until((lab) => lab.notice?.startsWith("Copied"));
  const url = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(page.url(), url);
  assert.deepEqual(JSON.parse(hooke("run", url, "--json")).position.slice(-3), [1, 0, 1]);
  await page.goto("about:blank");
  await page.goto(`${url}&embed`);
  const opened = await until((lab) => lab.embedded && lab.time > 0.3);
  assert.deepEqual(opened.state.slice(24, 27), [1, 0, 1]);
});

inLab("a bad link gets a message and a working lab, and a scene's text stays text", "#v=1&scene=AAAA", {}, async ({ page, until }) => {
  await until((lab) => lab.notice?.includes("damaged") && lab.time > 0.2);
  for (const [text, cause] of [[" ".repeat(5e6), "too large"], ["model = { kind = 'string', beads = 1e8 }", "model.beads"]]) {
    await follow(page, linkTo(text));
    await until((lab) => lab.notice?.includes(cause) && lab.title === "Plucked string");
  }
  const title = "<img src=x onerror=alert(1)>";
  await follow(page, linkTo(`title = "${title}"\nmodel.kind = "pendulum"`));
  await until((lab) => lab.title === title && lab.time > 0);
  assert.equal(await page.locator("img").count(), 1);
});

inLab("a scene is picked, dropped and saved, with its comments", "", {}, async ({ page, until }) => {
  const text = (title) => `title = "${title}" # a comment\nmodel.kind = "pendulum"\n`;
  // The browser takes a moment to start listening for the dialog.
  const choosing = page.waitForEvent("filechooser");
  await until((lab) => lab.time > 0);
  await page.keyboard.press("Control+o");
  const chooser = await choosing;
  await chooser.setFiles({ name: "a.toml", mimeType: "text/plain", buffer: Buffer.from(`\ufeff${text("Picked")}`, "utf16le") });
  await until((lab) => lab.title === "Picked");
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "b.toml"));
    document.getElementById("lab").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, text("Dropped"));
  await until((lab) => lab.title === "Dropped");
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  assert.deepEqual([download.suggestedFilename(), readFileSync(await download.path(), "utf8")], ["dropped.toml", text("Dropped")]);
});

const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true, colorScheme: "dark" };

inLab("a finger drags a bob on a phone", "#v=1&example=simple-pendulum", phone, async (visit) => {
  await visit.until((lab) => lab.title === "Simple pendulum");
  const [x, y] = (await pause(visit)).handle;
  const screen = await visit.page.context().newCDPSession(visit.page);
  for (const [type, touchPoints] of [["touchStart", [{ x, y }]], ["touchMove", [{ x: 300, y: y - 60 }]], ["touchMove", [{ x: 360, y: y - 120 }]], ["touchEnd", []]]) {
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    await visit.frames();
  }
  await visit.until((lab) => lab.state[0] > 0.8 && lab.state[1] === 0);
});

function withoutGraphics() {
  HTMLCanvasElement.prototype.getContext = () => null;
  delete Navigator.prototype.gpu;
}

inLab("a browser that cannot draw it is told so", "", { prepare: withoutGraphics }, ({ page }) => page.getByText("needs WebGPU or WebGL2").waitFor());

test("it runs on WebGPU too", async (context) => {
  const modern = await launch(WEBGPU);
  context.after(modern.close);
  const { page, until, errors } = await modern.visit("#v=1&example=cloth-race");
  await until((lab) => lab.title === "Race on cloth" && lab.time > 0.1);
  assert.ok(await page.evaluate(() => document.getElementById("lab").getContext("webgpu") !== null));
  assert.deepEqual(errors, []);
});
