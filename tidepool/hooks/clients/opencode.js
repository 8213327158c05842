// Written by `tidepool connect opencode`; `tidepool disconnect opencode` removes it.
// It hands each event to `tidepool hook opencode`, if the folder is connected or a call reaches into one that is.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const windows = process.platform === "win32";
const launcher = join(homedir(), ".config", "tidepool", windows ? "launch.cmd" : "launch");
const filter = join(homedir(), ".config", "tidepool", "connected");
const headless = process.argv.includes("run");
// A server has many users' sessions. Anywhere else, a new session replaces the one on the screen.
const shared = ["serve", "web", "acp"].some((command) => process.argv.includes(command));
const FORK_TITLE = /^(.+) \(fork #(\d+)\)$/;
const LINK_MILLISECONDS = 60_000;
const DIALOG_ENDS = ["question.replied", "question.rejected", "permission.replied"];
const SPOOLED = ["bash", "write", "edit", "apply_patch"];
const CLOSING = ["tidepool_plan_step_complete", "tidepool_plan_complete"];
// A completion that fails inside `execute` has no event for its end.
const CLOSING_MILLISECONDS = 40_000;
const BRIEFING_AGE = "That was so when it was written. Tool results since then are newer.";

function isConnected(cwd) {
  if (windows) return existsSync(launcher); // there the launcher itself looks at the folder
  return new Promise((resolve) => {
    const child = spawn("sh", [filter], { cwd, stdio: "ignore" });
    child.on("error", () => resolve(false));
    child.on("close", (status) => resolve(status === 0));
  });
}

// The result of an edit or a command needs no answer, and is reported by a worker.
const options = ({ input }) => (input?.args && SPOOLED.includes(input.tool) ? ["--spool", "--user"] : ["--user"]);

// Its last line is the answer. Any before that are for the person, while it waits.
function runHook(payload, signal, show, script = [launcher, "hook", "opencode", ...options(payload)]) {
  return new Promise((resolve, reject) => {
    const child = windows
      ? spawn(`"${launcher}" hook opencode --user`, { shell: true, signal, cwd: payload.directory })
      : spawn("sh", script, { signal, cwd: script[0] === filter ? payload.directory : undefined });
    let answer = "";
    createInterface({ input: child.stdout }).on("line", (line) => {
      if (line.startsWith('{"type": "progress"')) show(JSON.parse(line).message);
      else answer = line;
    });
    child.stderr.resume();
    child.stdin.on("error", () => {});
    child.on("error", (error) => {
      child.stdout.destroy(); // how a waiting hook learns that nobody listens
      reject(error);
    });
    child.on("close", () => resolve(answer));
    child.stdin.end(JSON.stringify({ ...payload, showsProgress: true, interactive: !headless }));
  }).then(JSON.parse);
}

// The filter prints nothing unless the call names a connected checkout.
function visitorsHooks(directory) {
  if (!existsSync(filter)) return {};
  return {
    "tool.execute.before": async (input, output) => {
      const script = [filter, "hook", "opencode", "--gate"];
      const { reason } = await runHook({ input, output, directory }, undefined, undefined, script).catch(() => ({}));
      if (reason) throw new Error(reason);
    },
  };
}

export const Tidepool = async ({ directory, worktree, project, client }) => {
  if (!(await isConnected(directory))) return visitorsHooks(directory);
  process.env.TIDEPOOL_PLUGIN_IN = String(process.pid); // a copy of this plugin in the project then stands back
  const briefings = new Map(); // by session: a promise of what its system prompt gets
  const waits = new Map(); // by session: what ends its running hooks
  const waiters = new Map(); // by session: what ends the hook that waits while it is idle
  const agents = new Map(); // by session: the agent that it runs as, such as "plan"
  const origins = new Map(); // by session: which one it continues
  const parents = new Map(); // by a subagent's session
  let onScreen; // the session that the user last wrote in

  const toast = (message, duration) =>
    client.tui.showToast({ body: { message, duration, variant: "info" } }).catch(() => {});
  // On a line of its own, since a toast is narrow.
  const showLink = (line) => toast(line.replace(/ (http\S+) \.$/, "\n$1"), LINK_MILLISECONDS);

  async function ask(session, payload, ending = waits) {
    if (!ending.has(session)) ending.set(session, new AbortController());
    try {
      const whole = { ...payload, ...origins.get(session), agent: agents.get(session), directory };
      const answer = await runHook(whole, ending.get(session).signal, showLink);
      if (answer.notice) toast(answer.notice);
      return answer;
    } catch (error) {
      return { failure: `[Tidepool] The hook failed (${error.message}). Ask the user to run \`tidepool doctor\`.` };
    }
  }

  function end(ending, session) {
    ending.get(session)?.abort();
    ending.delete(session);
  }

  function brief(session, info) {
    const event = { type: "session.created", properties: { sessionID: session, info } };
    if (info?.parentID) parents.set(session, info.parentID);
    const traced = info && !info.parentID ? trace(info) : Promise.resolve();
    briefings.set(session, traced.then(() => ask(session, { event })).then((answer) => answer.context));
  }

  // Which session a new one continues: the one that it was forked from, or else the one that /new has replaced.
  async function trace({ id, title }) {
    const previous = onScreen;
    const [, name, number] = FORK_TITLE.exec(title) ?? [];
    if (!shared) onScreen = id;
    if (!name) return previous && origins.set(id, { continues: previous, tookOver: true });
    const original = number === "1" ? name : `${name} (fork #${number - 1})`;
    const { data = [] } = await client.session.list().catch(() => ({}));
    const found = data.filter((session) => session.title === original).map((session) => session.id);
    if (found.includes(previous)) origins.set(id, { continues: previous, tookOver: true });
    else origins.set(id, found.length === 1 ? { continues: found[0] } : { tookOver: true });
  }

  // Where OpenCode's own plan_exit sends the model for the plan.
  async function planFile(session) {
    const { data } = await client.session.get({ path: { id: session } });
    const dataHome = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
    const folder = project.vcs ? join(worktree, ".opencode") : join(dataHome, "opencode");
    return join(folder, "plans", `${data.time.created}-${data.slug}.md`);
  }

  const conversation = (session) => (parents.has(session) ? conversation(parents.get(session)) : session);

  // The hook must have met a session before its first call, to know whose subagent it is.
  function met(session) {
    if (!briefings.has(session)) brief(session);
    return briefings.get(session);
  }

  const authors = new Map(); // by session: the agent and model of the user's last prompt

  const lastWords = new Map(); // by session: the model's latest message
  const interrupted = new Set();

  // Waits while a person has to decide, then gives the model their words.
  async function resume(session) {
    const turn = { lastWords: lastWords.get(session), interrupted: interrupted.has(session) };
    const properties = { sessionID: session, mayGoOn: headless, ...turn };
    const { reason } = await ask(session, { event: { type: "session.idle", properties } }, headless ? waits : waiters);
    if (!reason) return;
    const body = { ...authors.get(session), noReply: headless, parts: [{ type: "text", text: reason }] };
    await client.session[headless ? "prompt" : "promptAsync"]({ path: { id: session }, body });
  }

  const handOvers = new Set(); // calls of OpenCode's own plan_exit, which asks its question as any other
  const dialogs = new Map(); // by id: a promise that the inbox has been told of it

  // The dialog is on the screen meanwhile, and the first answer wins.
  async function offer(session, event) {
    const { id, tool } = event.properties;
    const ofHandOver = handOvers.delete(tool?.callID);
    dialogs.set(id, ask(session, { event, ofHandOver }));
    await dialogs.get(id);
    if (event.type !== "question.asked" || ofHandOver || !dialogs.has(id)) return;
    const { answers } = await ask(session, { event, awaitsAnswers: true });
    // The plugins' client has no method for this.
    if (answers) await client._client.post({ url: `/question/${id}/reply`, body: { answers } });
  }

  async function withdraw(session, event) {
    const shown = dialogs.get(event.properties.requestID);
    dialogs.delete(event.properties.requestID);
    await shown;
    await ask(session, { event }, new Map());
  }

  const underWay = new Set(); // edits, commands, subagents and completions

  // OpenCode runs a response's calls in parallel. So that each change goes to its step, none may pass a completion.
  async function takeTurn({ sessionID, callID, tool }) {
    const closes = CLOSING.includes(tool);
    if (!closes && tool !== "task" && !SPOOLED.includes(tool)) return;
    const earlier = [...underWay].filter((call) => call.sessionID === sessionID && (closes || call.closes));
    const call = { sessionID, callID, closes };
    call.ended = new Promise((resolve) => (call.end = () => resolve(underWay.delete(call))));
    underWay.add(call);
    const wasInterrupted = interrupted.has(sessionID);
    await Promise.all(earlier.map(({ ended }) => ended));
    if (interrupted.has(sessionID) && !wasInterrupted) throw new Error("[Tidepool] The turn was interrupted.");
    if (closes) setTimeout(call.end, CLOSING_MILLISECONDS).unref();
  }

  // With no `callID`, all of the session's.
  function endCalls({ sessionID, callID }) {
    for (const call of underWay) if (call.sessionID === sessionID && (!callID || call.callID === callID)) call.end();
  }

  return {
    event: async ({ event }) => {
      const { sessionID: session, part } = event.properties ?? {};
      if (part?.type === "tool" && ["completed", "error"].includes(part.state.status)) endCalls(part);
      if (!headless && ["question.asked", "permission.asked"].includes(event.type)) offer(session, event).catch(() => {});
      if (!headless && DIALOG_ENDS.includes(event.type)) withdraw(session, event);
      if (event.type === "session.created") brief(session, event.properties.info);
      if (event.type === "session.compacted") brief(session);
      if (event.type === "session.error") interrupted.add(session);
      if (event.type === "session.idle") {
        endCalls({ sessionID: session });
        end(waits, session);
        end(waiters, session);
        if (!headless) resume(session).catch(() => {});
      }
    },
    // `opencode run` exits as soon as the session is idle, so it must wait when the model has spoken.
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      lastWords.set(sessionID, text);
      if (headless) await resume(sessionID).catch(() => {});
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const briefing = sessionID && (await met(sessionID));
      if (briefing) output.system.push(`${briefing}\n\n${BRIEFING_AGE}`);
    },
    "chat.message": async (input, output) => {
      end(waiters, input.sessionID);
      const briefing = await met(input.sessionID);
      interrupted.delete(input.sessionID);
      lastWords.delete(input.sessionID);
      const { agent, model } = output.message;
      agents.set(input.sessionID, agent);
      const typed = output.parts.some((part) => !part.synthetic && !part.text?.startsWith("[Tidepool] "));
      if (typed && !shared && !parents.has(input.sessionID)) onScreen = input.sessionID;
      authors.set(input.sessionID, agent === "plan" ? { model } : { agent, model }); // "plan" could not carry it out
      const { context } = await ask(input.sessionID, { input, output: { parts: output.parts } });
      if (context) briefings.set(input.sessionID, Promise.resolve([briefing, context].filter(Boolean).join("\n\n")));
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.TIDEPOOL_SESSION = conversation(sessionID);
    },
    "tool.execute.before": async (input, output) => {
      await takeTurn(input);
      await met(input.sessionID);
      const handOver = input.tool === "plan_exit" ? { planFile: await planFile(input.sessionID) } : {};
      const answer = await ask(input.sessionID, { input, output, ...handOver });
      if (answer.reason || answer.failure) throw new Error(answer.reason || answer.failure);
      if (input.tool === "plan_exit") handOvers.add(input.callID);
      Object.assign(output.args, answer.args);
    },
    "tool.execute.after": async (input, output) => {
      if (input.tool === "plan_exit") agents.set(input.sessionID, "build"); // it switches with no chat.message
      const { exit, answers } = output.metadata ?? {};
      const result = { output: input.tool === "bash" ? output.output : "", metadata: { exit, answers } };
      const { context } = await ask(input.sessionID, { input, output: result });
      endCalls(input);
      if (!context) return;
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context });
      else output.output += `\n\n${context}`;
    },
  };
};
