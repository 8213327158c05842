// Written by `tidepool connect opencode`; `tidepool disconnect opencode` removes it.
// It hands each event to `tidepool hook opencode`, and does nothing for a user without Tidepool.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const windows = process.platform === "win32";
const launcher = join(homedir(), ".config", "tidepool", windows ? "launch.cmd" : "launch");
const SUBMISSIONS = ["tidepool_plan_exit", "tidepool_plan_modify"];
const BRIEFING_AGE = "That was so at this session's start or last compaction. Tool results since then are newer.";

function runHook(payload, signal) {
  return new Promise((resolve, reject) => {
    const child = windows
      ? spawn(`"${launcher}" hook opencode`, { shell: true, signal })
      : spawn("sh", [launcher, "hook", "opencode"], { signal });
    const output = [];
    child.stdout.on("data", (chunk) => output.push(chunk));
    child.stderr.resume();
    child.stdin.on("error", () => {});
    child.on("error", (error) => {
      child.stdout.destroy(); // how a waiting hook learns that nobody listens
      reject(error);
    });
    child.on("close", () => resolve(Buffer.concat(output).toString()));
    child.stdin.end(JSON.stringify(payload));
  }).then(JSON.parse);
}

export const Tidepool = async ({ directory, client }) => {
  if (!existsSync(launcher)) return {};
  const briefings = new Map(); // by session: a promise of what its system prompt gets
  const waits = new Map(); // by session: what ends its running hooks

  const toast = (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});

  async function ask(session, payload) {
    if (!waits.has(session)) waits.set(session, new AbortController());
    try {
      const answer = await runHook({ ...payload, directory }, waits.get(session).signal);
      if (answer.notice) toast(answer.notice);
      return answer;
    } catch (error) {
      return { failure: `[Tidepool] The hook failed (${error.message}). Ask the user to run \`tidepool doctor\`.` };
    }
  }

  function endWaits(session) {
    waits.get(session)?.abort();
    waits.delete(session);
  }

  function brief(session, info) {
    const event = { type: "session.created", properties: { sessionID: session, info } };
    briefings.set(session, ask(session, { event }).then((answer) => answer.context));
  }

  // The hook must have met a session before its first call, to know whose subagent it is.
  function met(session) {
    if (!briefings.has(session)) brief(session);
    return briefings.get(session);
  }

  async function resume(session, event) {
    const { reason } = await ask(session, { event });
    if (!reason) return;
    await client.session.promptAsync({ path: { id: session }, body: { parts: [{ type: "text", text: reason }] } });
  }

  const interrupted = new Set();
  return {
    event: async ({ event }) => {
      const session = event.properties?.sessionID;
      if (event.type === "session.created") brief(session, event.properties.info);
      if (event.type === "session.compacted") brief(session);
      if (event.type === "session.error") interrupted.add(session);
      if (event.type === "session.idle") {
        endWaits(session);
        if (!interrupted.has(session)) resume(session, event).catch(() => {});
      }
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const briefing = sessionID && (await met(sessionID));
      if (briefing) output.system.push(`${briefing}\n\n${BRIEFING_AGE}`);
    },
    "chat.message": async (input, output) => {
      await met(input.sessionID);
      interrupted.delete(input.sessionID);
      await ask(input.sessionID, { input, output: { parts: output.parts } });
    },
    "tool.execute.before": async (input, output) => {
      await met(input.sessionID);
      const answer = await ask(input.sessionID, { input, output });
      if (answer.reason || answer.failure) throw new Error(answer.reason || answer.failure);
      Object.assign(output.args, answer.args);
    },
    "tool.execute.after": async (input, output) => {
      if (SUBMISSIONS.includes(input.tool)) toast("Waiting for a decision in Tidepool.");
      const metadata = { exit: output?.metadata?.exit };
      const { context } = await ask(input.sessionID, { input, output: { metadata } });
      if (!context) return;
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context });
      else output.output += `\n\n${context}`;
    },
  };
};
