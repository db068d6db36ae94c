// Written by `hayward init`, and removed by `hayward uninit`.
// Sends OpenCode's events to `hayward hook opencode`. Does nothing where Hayward is not installed.
import { spawn } from "node:child_process";

// In the copy that a run launches OpenCode with, the path of the program that runs it.
const runsWith = null;

const TIMEOUT_MS = 180_000;

// Resolves with the hook's reply. A hook that fails has nothing to say.
const call = (event) =>
  new Promise((resolve) => {
    const hook = spawn(runsWith ?? "hayward", ["hook", "opencode"], {
      stdio: ["pipe", "pipe", "ignore"],
    });
    const timer = setTimeout(() => hook.kill(), TIMEOUT_MS);
    const chunks = [];
    const end = () => {
      clearTimeout(timer);
      resolve(Buffer.concat(chunks).toString());
    };
    hook.on("error", end).on("close", end);
    hook.stdout.on("data", (chunk) => chunks.push(chunk));
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
  })
    .then((reply) => JSON.parse(reply || "{}") ?? {})
    .catch(() => ({}));

export const Hayward = async ({ client, directory }) => {
  // The user, the project and a run may each bring a copy. The last one to load speaks for all.
  const speakers = (globalThis[Symbol.for("hayward")] ??= new Map());
  const self = Symbol();
  speakers.set(directory, self);

  // OpenCode does not wait for a listener of its bus, so later hooks wait for it here.
  let told = Promise.resolve();
  const send = async (hook, input, output) => {
    if (speakers.get(directory) !== self) return {};
    await told;
    const reply = await call({ hook, input, output, directory });
    if (reply.warning) {
      const body = { title: "Hayward", message: reply.warning, variant: "warning" };
      client?.tui?.showToast({ body })?.catch(() => {});
    }
    return reply;
  };

  return {
    event: async ({ event }) => {
      if (event.type === "session.created" || event.type === "session.compacted") {
        told = send(event.type, event);
      }
      // No hook follows a call that fails, and a skill that could not be read is not loaded.
      const part = event.type === "message.part.updated" && event.properties.part;
      if (part?.state?.status === "error" && !`${part.state.error}`.includes("HAYWARD_")) {
        const { sessionID, callID, tool, state } = part;
        told = send("tool.failed", { sessionID, callID, tool, args: state.input });
      }
      // It waits out a rate limit in silence, for hours if need be.
      if (runsWith && event.type === "session.status" && event.properties.status.type === "retry") {
        const { sessionID, status } = event.properties;
        process.stdout.write(`${JSON.stringify({ ...status, sessionID })}\n`);
      }
    },
    "chat.message": async (input, output) => {
      const { context } = await send("chat.message", input, output);
      const prompt = output.parts.findLast((part) => part.type === "text");
      if (context && prompt) prompt.text += `\n\n${context}`;
    },
    "chat.params": async ({ sessionID, agent }) => {
      await send("chat.params", { sessionID, agent });
    },
    "tool.execute.before": async (input, output) => {
      const { decision, reason } = await send("tool.execute.before", input, output);
      if (decision === "deny") throw new Error(reason);
    },
    "tool.execute.after": async (input, output) => {
      await send("tool.execute.after", input, output);
    },
  };
};
