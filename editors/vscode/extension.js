// Starts `kpreflight server`, and starts it again when the choice of executable may have changed.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { findExecutable } = require("./executable");

const DOCUMENTS = [
  { scheme: "file", language: "yaml" },
  { scheme: "file", language: "helm" },
  { scheme: "file", language: "json" },
  { scheme: "untitled", language: "yaml" },
];

let client;
let restarting = Promise.resolve();

async function start(context, outputChannel) {
  const { isTrusted, workspaceFolders = [] } = vscode.workspace;
  const configured = vscode.workspace.getConfiguration("kpreflight").get("path");
  const trustedFolders = isTrusted ? workspaceFolders.map((folder) => folder.uri.fsPath) : [];
  const command = findExecutable({ configured, trustedFolders });
  if (!command) {
    offerHelp(configured);
    return;
  }
  outputChannel.appendLine(`Starting ${command}`);
  const server = { command, args: ["server"], options: { cwd: context.extensionPath } };
  client = new LanguageClient("kpreflight", server, { documentSelector: DOCUMENTS, outputChannel });
  await client.start();
}

async function offerHelp(configured) {
  const message = configured
    ? `kpreflight.path names no executable: ${configured}`
    : 'kpreflight was not found. Run "pipx install ." in its checkout, or set kpreflight.path.';
  const choice = await vscode.window.showErrorMessage(message, "Open Settings", "Try Again");
  if (choice === "Open Settings") {
    vscode.commands.executeCommand("workbench.action.openSettings", "kpreflight.path");
  } else if (choice) {
    vscode.commands.executeCommand("kpreflight.restart");
  }
}

async function deactivate() {
  const running = client?.isRunning() ? client : undefined;
  client = undefined;
  await running?.stop();
}

function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("kpreflight");
  const log = (error) => outputChannel.appendLine(String(error));
  const restart = () => {
    const stopped = restarting.then(deactivate).catch(log);
    restarting = stopped.then(() => start(context, outputChannel)).catch(log);
    return restarting;
  };
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("kpreflight.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("kpreflight.path")) restart();
    }),
  );
  return restart();
}

module.exports = { activate, deactivate };
