// Shows the packaged extension at work in real VS Code, and saves the picture for the README.
// Needs `code-server`, `chromium` and `kpreflight` on PATH, and `npm run package` first.

const assert = require("node:assert");
const { execFileSync, spawn } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { chromium } = require("playwright-core");
const { findExecutable } = require("./executable");

const ROOT = path.join(__dirname, "..", "..");
const EXAMPLES = ["misquoted-arguments.yaml", "root-under-nonroot.yaml"];
const onPath = (name) => findExecutable({ configured: name, trustedFolders: [] });
const SETTINGS = {
  "kpreflight.path": onPath("kpreflight"), // VS Code takes its PATH from a new login shell.
  "remote.autoForwardPorts": false,
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.editor.enablePreview": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.fontSize": 13,
  "editor.scrollBeyondLastLine": false,
  "files.autoSave": "off",
  "extensions.autoCheckUpdates": false,
  "json.schemaDownload.enable": false,
};

function prepare(scratch) {
  const workspace = path.join(scratch, "manifests");
  fs.mkdirSync(workspace);
  for (const name of EXAMPLES) {
    fs.copyFileSync(path.join(ROOT, "examples", "broken", name), path.join(workspace, name));
  }
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(scratch, "data", scope), { recursive: true });
    fs.writeFileSync(path.join(scratch, "data", scope, "settings.json"), JSON.stringify(SETTINGS));
  }
  return workspace;
}

// On loopback, behind a password, and with no marketplace, update check or telemetry.
function startCodeServer(scratch, password) {
  const config = path.join(scratch, "config.yaml");
  fs.writeFileSync(config, `bind-addr: 127.0.0.1:0\nauth: password\npassword: ${password}\n`);
  const homes = { XDG_DATA_HOME: scratch, XDG_CONFIG_HOME: scratch, XDG_CACHE_HOME: scratch };
  const env = { ...process.env, ...homes, EXTENSIONS_GALLERY: "{}" };
  const common = ["--config", config, "--user-data-dir", path.join(scratch, "data")];
  const vsix = path.join(__dirname, "kpreflight.vsix");
  execFileSync("code-server", [...common, "--install-extension", vsix], { env });
  const quiet = ["telemetry", "update-check", "workspace-trust", "proxy"];
  const flags = [...common, ...quiet.map((each) => `--disable-${each}`)];
  return spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
}

async function addressOf(server) {
  for await (const line of readline.createInterface(server.stdout)) {
    const found = line.match(/listening on (http:\/\/127\.0\.0\.1:\d+)/);
    if (found) return found[1];
  }
  throw new Error("code-server did not start");
}

async function command(page, text) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list .monaco-list-row.focused").waitFor();
  await page.waitForTimeout(1000);
  await page.keyboard.press("Enter");
  await page.waitForTimeout(1000);
}

async function work(page) {
  const problem = (rule) => page.locator(".markers-panel .monaco-list-row", { hasText: rule });
  for (const name of [...EXAMPLES].reverse()) {
    await page.locator(".explorer-folders-view").getByText(name).click();
    await page.locator(".tab.active", { hasText: name }).waitFor();
  }
  await command(page, ">View: Close Primary Side Bar");
  await command(page, ">Problems: Focus on Problems View");
  await problem("args/flag-with-value").waitFor();

  // A fix removes its finding from unsaved text, and undoing it brings the finding back.
  await command(page, ":19:20");
  await page.locator(".lightBulbWidget, .codicon-gutter-lightbulb-auto-fix").first().waitFor();
  await command(page, ">Auto Fix");
  await problem("args/flag-with-value").waitFor({ state: "detached" });
  await page.keyboard.press("Control+Z");
  await problem("args/flag-with-value").waitFor();
  assert.equal(await problem("args/flag-with-value").count(), 1);

  await command(page, ":18:20");
  await command(page, ">Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: "kpreflight explain" }).waitFor();
}

async function main(output) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "kpreflight-"));
  const [workspace, password] = [prepare(scratch), randomUUID()];
  const server = startCodeServer(scratch, password);
  let browser;
  try {
    const address = await addressOf(server);
    browser = await chromium.launch({
      executablePath: onPath("chromium"),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await browser.newPage({ viewport: { width: 1100, height: 740 } });
    page.setDefaultTimeout(90_000);
    await page.request.post(`${address}/login`, { form: { password } });
    await page.goto(`${address}/?folder=${encodeURIComponent(workspace)}`);
    try {
      await work(page);
    } finally {
      await page.screenshot({ path: output });
    }
  } finally {
    await browser?.close();
    process.kill(-server.pid);
    await once(server, "exit");
    fs.rmSync(scratch, { recursive: true, maxRetries: 5 });
  }
}

main(process.argv[2] ?? path.join(ROOT, "docs", "vscode.png"));
