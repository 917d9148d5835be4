// The browser's stepping speed as a share of the desktop's, on one thread. The two take turns, and each keeps its best.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { hooke, launch } from "./browser.js";

const WORK = {
  "string of 1,000 beads, RK4": "model = { kind = 'string', beads = 1000, start = 'pluck' }\nrun.duration = 2",
  "double pendulum, DOP853": "model = { kind = 'pendulum', angles = [2, -1] }\nrun.duration = 2000",
  "cloth of 64 × 64, XPBD, with self-contact": "model = { kind = 'cloth', particles = 64 }\nrun.duration = 1",
  "200 blocks, RK4": "model = { kind = 'blocks', count = 200, jitter = 0.4 }\nrun.duration = 1000",
  "typed Lorenz equations, DOP853": hooke("show", "lorenz").replace("duration = 40", "duration = 2000"),
};

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "hooke-"));
const { page, until } = await browser.visit();
await until((lab) => lab.time > 0);
await page.keyboard.press("Space");
await until((lab) => !lab.playing);
console.log("| work | desktop | browser | share |\n| --- | --- | --- | --- |");
for (const [name, scene] of Object.entries(WORK)) {
  writeFileSync(join(folder, "scene.toml"), scene);
  let [desktop, here] = [Infinity, Infinity];
  for (let round = 0; round < 5; round++) {
    desktop = Math.min(desktop, JSON.parse(hooke("run", join(folder, "scene.toml"), "--json", "--threads", "1")).seconds);
    here = Math.min(here, await page.evaluate((scene) => window.hooke.simulate(scene).seconds, scene));
  }
  console.log(`| ${name} | ${(1e3 * desktop).toFixed(1)} ms | ${(1e3 * here).toFixed(1)} ms | ${((100 * desktop) / here).toFixed(0)}% |`);
}
rmSync(folder, { recursive: true });
await browser.close();
