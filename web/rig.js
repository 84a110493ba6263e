// A server with a home of its own, and a browser that is signed in to it.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..");

export class Rig {
  scratch = mkdtempSync(join(tmpdir(), "sortie-web"));
  env = { ...process.env, SORTIE_HOME: join(this.scratch, "home"), AWS_EC2_METADATA_DISABLED: "true" };
  /** What pages threw, or the browser refused them. */
  errors = [];

  write(path, content, mode = 0o644) {
    const file = join(this.scratch, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  async sortie(...words) {
    const { stdout } = await promisify(execFile)(join(ROOT, "sortie"), words, { env: this.env, cwd: this.scratch });
    return stdout.trim();
  }

  shell(script) {
    return execFileSync("bash", ["-ec", script], { cwd: this.scratch, encoding: "utf8" });
  }

  get address() {
    const { server, token } = JSON.parse(readFileSync(join(this.env.SORTIE_HOME, "server.json"), "utf8"));
    return { url: server.url, token };
  }

  async api(method, path) {
    const { url, token } = this.address;
    return (await fetch(url + "/api/v1" + path, { method, headers: { Authorization: "Bearer " + token } })).json();
  }

  async page(options = {}) {
    this.browser ??= await chromium.launch({
      executablePath: process.env.CHROMIUM ?? this.shell("command -v chromium").trim(),
      args: ["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
    });
    const page = await this.browser.newPage({
      baseURL: this.address.url,
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    page.setDefaultTimeout(90_000);
    page.on("dialog", (dialog) => dialog.accept());
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (line) => line.text().includes("Content Security Policy") && this.errors.push(line.text()));
    return page;
  }

  async signedIn(options) {
    const link = await this.sortie("ui", "--no-open");
    const page = await this.page(options);
    await page.goto(link);
    await page.getByRole("heading", { name: "Runs" }).waitFor();
    return page;
  }

  async close() {
    await this.browser?.close();
    for (const run of await this.api("GET", "/runs?state=running")) await this.sortie("cancel", run.id);
    await this.sortie("server", "stop");
    this.shell("chmod -R u+w .");
    rmSync(this.scratch, { recursive: true });
  }
}
