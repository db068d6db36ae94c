// Drives sandcastle through the benchmark's tickets, three at a time and with no container:
// agent, gate, merge. Usage: node sandcastle.js NODE_MODULES AGENT GATE ID...
import { execFileSync } from "node:child_process";

const [modules, script, gate, ...ids] = process.argv.slice(2);
const from = `${modules}/@ai-hero/sandcastle/dist`;
const { createSandbox } = await import(`${from}/index.js`);
const { noSandbox } = await import(`${from}/sandboxes/no-sandbox.js`);

const agent = {
  name: "instant",
  env: {},
  captureSessions: false,
  buildPrintCommand: ({ prompt }) => ({ command: script, stdin: prompt }),
  parseStreamLine: (text) => [{ type: "text", text }],
};

// Git cannot add or remove two worktrees at once.
let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.then(work));

async function worker() {
  for (let id; (id = ids.shift()); ) {
    const sandbox = await inTurn(() => createSandbox({ branch: `t${id}`, sandbox: noSandbox() }));
    await sandbox.run({ agent, prompt: `Feature ${id}`, maxIterations: 1 });
    if ((await sandbox.exec(gate)).exitCode) throw new Error(`the gate fails for ${id}`);
    await inTurn(() => sandbox.close());
    execFileSync("git", ["merge", "-q", "--no-edit", `t${id}`]);
  }
}

await Promise.all([worker(), worker(), worker()]);
