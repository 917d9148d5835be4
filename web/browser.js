// Serves web/dist on localhost, and opens it in headless Chromium. CHROMIUM and HOOKE name other programs.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".webp": "image/webp", ".wasm": "application/wasm" };
const SOFTWARE = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
export const WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--enable-features=Vulkan", "--use-vulkan=swiftshader"];

/** Runs the desktop's `hooke`, and returns what it prints. */
export function hooke(...words) {
  const program = process.env.HOOKE ?? fileURLToPath(new URL("../target/release/hooke", import.meta.url));
  return execFileSync(program, words, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: ["ignore", "pipe", "ignore"] });
}

async function serve(request, response) {
  // A URL's path has no dots left that could lead out of the folder.
  const name = new URL(request.url, "http://localhost").pathname.slice(1) || "index.html";
  const body = await readFile(new URL(`dist/${name}`, import.meta.url)).catch(() => null);
  response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(body);
}

export async function launch(flags = []) {
  const server = createServer(serve);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const site = `http://127.0.0.1:${server.address().port}/`;
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium || command -v google-chrome"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: [...SOFTWARE, ...flags] });

  /** `errors` gathers console errors, and requests to any other host. */
  async function visit(fragment = "", { prepare, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1200, height: 640 }, ...options });
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    const page = await context.newPage();
    const errors = [];
    page.setDefaultTimeout(120_000);
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("request", (request) => request.url().replace("blob:", "").startsWith(site) || errors.push(request.url()));
    if (prepare) await page.addInitScript(prepare);
    await page.goto(site + fragment);
    const status = () => page.evaluate(() => window.hooke?.status());
    async function until(holds) {
      for (const deadline = Date.now() + 120_000; Date.now() < deadline; await page.waitForTimeout(100)) {
        const lab = await status();
        if (lab && holds(lab)) return lab;
      }
      throw new Error(`never ${holds}: ${JSON.stringify({ ...(await status()), state: null, errors })}`);
    }
    const frames = () => page.evaluate(async () => {
      for (let count = 0; count < 3; count++) await new Promise(requestAnimationFrame);
    });
    return { page, errors, until, frames, close: () => context.close() };
  }

  return { site, visit, close: () => browser.close().then(() => server.close()) };
}
