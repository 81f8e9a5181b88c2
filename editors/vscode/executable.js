// Finds the kpreflight executable.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const [SCRIPTS, NAME] =
  process.platform === "win32" ? ["Scripts", "kpreflight.exe"] : ["bin", "kpreflight"];

function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function candidates({ configured, trustedFolders, searchPath, home }) {
  const installed = [...searchPath.split(path.delimiter), path.join(home, ".local", "bin")];
  if (!configured) {
    const environments = trustedFolders.map((folder) => path.join(folder, ".venv", SCRIPTS));
    return [...environments, ...installed].map((folder) => path.join(folder, NAME));
  }
  const named = configured.replace(/^~(?=[\\/])/, () => home);
  const bases = path.basename(named) === named ? installed : trustedFolders;
  return [named, ...bases.map((folder) => path.join(folder, named))];
}

// Only absolute paths count: a relative one could lead into a workspace that is not trusted.
function findExecutable(options) {
  const defaults = { searchPath: process.env.PATH ?? "", home: os.homedir() };
  return candidates({ ...defaults, ...options }).filter(path.isAbsolute).find(isExecutable);
}

module.exports = { findExecutable, NAME, SCRIPTS };
