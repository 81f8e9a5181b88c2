const assert = require("node:assert");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");
const { findExecutable, NAME, SCRIPTS } = require("./executable");

const root = fs.mkdtempSync(path.join(os.tmpdir(), "kpreflight-"));
after(() => {
  process.chdir(os.tmpdir());
  fs.rmSync(root, { recursive: true });
});

function install(...folders) {
  const file = path.join(root, ...folders, NAME);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "", { mode: 0o755 });
  return file;
}

const workspace = path.join(root, "workspace");
const inWorkspace = install("workspace", ".venv", SCRIPTS);
const onPath = install("system");
const inHome = install("home", ".local", "bin");
const usual = {
  configured: "",
  trustedFolders: [],
  searchPath: path.dirname(onPath),
  home: path.join(root, "home"),
};
const find = (options) => findExecutable({ ...usual, ...options });

test("a trusted workspace's own comes first, then PATH, then the user's", () => {
  assert.equal(find({ trustedFolders: [workspace] }), inWorkspace);
  assert.equal(find({}), onPath);
  assert.equal(find({ searchPath: "" }), inHome);
});

test("the setting may be absolute, in the home, in a trusted workspace or a name", () => {
  const relative = path.relative(workspace, inWorkspace);
  assert.equal(find({ configured: inWorkspace }), inWorkspace);
  assert.equal(find({ configured: `~/.local/bin/${NAME}` }), inHome);
  assert.equal(find({ configured: relative, trustedFolders: [workspace] }), inWorkspace);
  assert.equal(find({ configured: NAME }), onPath);
});

test("a wrong setting does not fall back to another program", () => {
  assert.equal(find({ configured: path.join(root, "missing") }), undefined);
});

test("no relative path leads into a workspace that is not trusted", () => {
  process.chdir(workspace);
  const relative = path.relative(workspace, inWorkspace);
  assert.equal(find({ configured: relative }), undefined);
  assert.equal(find({ searchPath: path.dirname(relative) }), inHome);
});
