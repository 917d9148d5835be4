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

const MIDDLE = [795, 210];
const scenes = JSON.parse(hooke("scenes", "--json"));
const oneOfEachKind = scenes.filter((scene, index) => scenes.findIndex((other) => other.kind === scene.kind) === index);
const linkTo = (text) => `#v=1&scene=${deflateSync(text).toString("base64url")}`;
const gap = (a, b) => a.reduce((most, x, index) => Math.max(most, Math.abs(x - b[index])), 0);
const follow = (page, fragment) => page.evaluate((fragment) => (location.hash = fragment), fragment);

function drop(page, name, text) {
  return page.evaluate(([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.getElementById("lab").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, [name, text]);
}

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
    for (const move of [() => page.mouse.move(x, y), () => page.mouse.down(), () => page.mouse.move(...along(30)), () => page.mouse.move(...along(60))]) {
      await move();
      await frames();
    }
    if (isPulled) {
      // These are pulled while time runs.
      await page.keyboard.press("Space");
      await until((lab) => lab.time > before.time + 0.5 && gap(lab.handle, along(60)) < 25);
    } else {
      await until((lab) => lab.time === before.time && gap(lab.state, before.state) > 1e-3);
    }
    await page.mouse.up();
    assert.notDeepEqual(await page.screenshot(), picture, name);
  }
});

inLab("a guitar string is played", "#v=1&example=guitar", {}, async ({ page, until }) => {
  await until((lab) => lab.time > 0);
  await page.evaluate(() => {
    AudioBufferSourceNode.prototype.start = function () {
      window.played = this.buffer.duration;
    };
  });
  await page.keyboard.press("p");
  await until((lab) => lab.notice?.includes("true pitch"));
  await page.waitForFunction(() => Math.abs(window.played - 2) < 0.001);
});

inLab("its numbers are the desktop's", "", {}, async (visit) => {
  await visit.until((lab) => lab.time > 0);
  await pause(visit);
  for (const { name, kind } of oneOfEachKind) {
    const duration = { blocks: 20, cloth: 0.2, springs: 0.2, membrane: 0.002 }[kind] ?? 2;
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
  for (const [text, cause] of [[" ".repeat(5e6), "too large"], ["model = { kind = 'string', beads = 1e8 }", "beads"]]) {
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
  await drop(page, "b.toml", text("Dropped"));
  await until((lab) => lab.title === "Dropped");
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  assert.deepEqual([download.suggestedFilename(), readFileSync(await download.path(), "utf8")], ["dropped.toml", text("Dropped")]);
});

inLab("a mesh is dropped with its scene, before it or after", "", {}, async ({ page, until }) => {
  const scene = (name) => `title = "${name}"\nmodel = { kind = "cloth", mesh = "shapes/${name}.obj" }\n`;
  const triangle = "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n";
  await until((lab) => lab.time > 0);
  await drop(page, "late.toml", scene("late"));
  await until((lab) => lab.title === "late.toml");
  await drop(page, "late.obj", triangle);
  await until((lab) => lab.title === "late" && lab.time > 0);
  await drop(page, "early.obj", triangle);
  await until((lab) => lab.notice?.includes("This is a mesh"));
  await drop(page, "early.toml", scene("early"));
  await until((lab) => lab.title === "early" && lab.time > 0);
});

const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true, colorScheme: "dark" };

/** Moves a finger through these places. */
async function swipe({ page, frames }, ...places) {
  const screen = await page.context().newCDPSession(page);
  for (const [index, [x, y]] of places.entries()) {
    await screen.send("Input.dispatchTouchEvent", { type: index ? "touchMove" : "touchStart", touchPoints: [{ x, y }] });
    await frames();
  }
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await frames();
}

inLab("a finger drags a bob on a phone", "#v=1&example=simple-pendulum", phone, async (visit) => {
  await visit.until((lab) => lab.title === "Simple pendulum");
  const [x, y] = (await pause(visit)).handle;
  await swipe(visit, [x, y], [300, y - 120], [360, y - 240]);
  await visit.until((lab) => lab.state[0] > 0.8 && lab.state[1] === 0 && lab.changed);
});

inLab("a finger scrolls past a slider, and slides along it", linkTo("model.kind = 'string'"), phone, async (visit) => {
  await visit.until((lab) => lab.title === "string");
  await pause(visit);
  // Wherever the panel has scrolled to, a slider lies at this place or just under it.
  const [x, y] = [205, 700];
  await swipe(visit, [x, y], [x + 2, y - 15], [x + 4, y - 34]);
  await swipe(visit, [x, y + 16], [x + 2, y], [x + 4, y - 18]);
  assert.equal((await visit.until(() => true)).changed, false);
  for (const down of [0, 16]) await swipe(visit, [x, y + down], [x + 15, y + down], [x + 30, y + down]);
  await visit.until((lab) => lab.changed);
});

inLab("an embedded scene lets the page around it scroll, except from a body", "", phone, async (visit) => {
  const { page, frames, until } = visit;
  await until(() => true);
  const frame = `<iframe src="${browser.site}#v=1&example=simple-pendulum&embed" style="border: 0" width="390" height="500"></iframe>`;
  await page.route("**/lesson.html", (route) =>
    route.fulfill({ contentType: "text/html", body: `<meta name="viewport" content="width=device-width"><link rel="icon" href="icon.svg"><body style="margin: 0; height: 4000px">${frame}` }),
  );
  await page.goto(`${browser.site}lesson.html`);
  const inner = page.frames()[1];
  await inner.waitForFunction(() => window.hooke?.status().embedded);
  await frames();
  await page.touchscreen.tap(40, 480);
  await inner.waitForFunction(() => !window.hooke.status().playing);
  await frames();
  const [x, y] = (await inner.evaluate(() => window.hooke.status())).handle;
  await swipe(visit, [x, y], [300, y - 120], [360, y - 240]);
  await inner.waitForFunction(() => window.hooke.status().state[0] > 0.8);
  assert.equal(await page.evaluate(() => scrollY), 0);
  await swipe(visit, [30, 300], [30, 270], [30, 240], [30, 200]);
  await page.waitForFunction(() => scrollY > 40);
  const afterSwipe = await page.evaluate(() => scrollY);
  await page.mouse.move(30, 60);
  await page.mouse.wheel(0, 900);
  await page.waitForFunction((before) => scrollY > before + 600, afterSwipe);
});

inLab("a change outlasts a reload, another scene and Back", "#v=1&example=double-pendulum", {}, async (visit) => {
  const { page, until, frames } = visit;
  await until((lab) => lab.title === "Double pendulum");
  const [x, y] = (await pause(visit)).handle;
  for (const move of [() => page.mouse.move(x, y), () => page.mouse.down(), () => page.mouse.move(x - 30, y), () => page.mouse.move(x - 60, y + 20), () => page.mouse.up()]) {
    await move();
    await frames();
  }
  const { text } = await until((lab) => lab.changed);
  await page.reload();
  await until((lab) => lab.text === text && lab.changed);
  await drop(page, "b.toml", "title = 'Other'\nmodel.kind = 'string'");
  await until((lab) => lab.title === "Other" && lab.notice?.includes("are kept"));
  await page.goBack();
  await until((lab) => lab.text === text);
  assert.ok(await page.evaluate((text) => Object.values(localStorage).some((kept) => kept.endsWith(text)), text));
});

inLab("the tab names the scene, and the manual is part of the site", "#v=1&example=lorenz", {}, async ({ page, until }) => {
  const { title } = await until((lab) => lab.title.includes("Lorenz"));
  await page.waitForFunction((title) => document.title === `${title} – Hooke`, title);
  await page.goto(`${browser.site}manual/index.html`);
  await page.getByRole("link", { name: "Instruments" }).click();
  await page.getByRole("heading", { name: "Free-body diagrams" }).waitFor();
  await page.waitForFunction(() => document.images.length > 0 && [...document.images].every((image) => image.naturalWidth > 0));
});

const withoutClipboard = { prepare: () => delete Navigator.prototype.clipboard };

inLab("a page without the clipboard shows the link", "", withoutClipboard, async ({ page, until }) => {
  await until((lab) => lab.time > 0);
  await page.keyboard.press("l");
  await page.getByText("may not use the clipboard").waitFor();
  assert.match(await page.locator("#link").inputValue(), /#v=1&scene=./);
  assert.equal((await until(() => true)).notice, null);
});

inLab("a step of a minute is not taken unasked", "", {}, async ({ page, until }) => {
  await until((lab) => lab.time > 0);
  await follow(page, linkTo("model = { kind = 'cloth', particles = 200, stiffness = { structural = 100, shear = 10, bend = 1 } }\nsolver.method = 'implicit-euler'"));
  await until((lab) => lab.notice?.includes("cannot answer during a step") && !lab.playing && lab.time === 0);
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
