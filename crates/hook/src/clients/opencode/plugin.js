// Written by `harnesskit init`, which replaces any change.
// It passes OpenCode's events to HarnessKit's hooks and their answers back, and decides nothing.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const BIN = join(homedir(), "$BIN_FOLDER");
const HANDLERS = $HANDLERS;
const IF_MISSING = $IF_MISSING;

/** Runs one hook. Its answer may have a `refusal`, and a text each for the `model` and the `user`. */
function run(handler, event) {
  return new Promise((resolve) => {
    const fail = (cause) => {
      const text = `HarnessKit: ${handler.binary} did not finish (${cause}). Run \`harnesskit doctor\`.`;
      resolve(handler.failsClosed ? { refusal: text } : { user: text });
    };
    const child = spawn(join(BIN, handler.binary), [], {
      env: { ...process.env, HARNESSKIT_CLIENT: "opencode", HARNESSKIT_CHECKS: handler.checks ?? "" },
      stdio: ["pipe", "pipe", "ignore"],
      timeout: handler.seconds * 1000,
    });
    const chunks = [];
    child.on("error", (error) => fail(error.code));
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("close", (code, signal) => {
      if (code !== 0) return fail(signal ?? `exit code ${code}`);
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}"));
      } catch {
        fail("its answer is no JSON");
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export const HarnessKit = async ({ client, directory }) => {
  // The user's plugin and the project's are both loaded. The one that is there first serves.
  const served = (globalThis.harnessKitFolders ??= new Set());
  if (served.has(directory)) return {};
  served.add(directory);

  const parents = new Map(); // A subagent has a session of its own.
  const briefings = new Map();
  const turns = new Map(); // For each session, the id of its latest message.
  const unread = new Map(); // For each session, what the model gets with its next result.
  const running = new Set(); // The calls that were let through and have not ended.
  const heldBack = new Set();
  let ending = Promise.resolve();

  const root = (id) => (parents.has(id) ? root(parents.get(id)) : id);
  const take = (id) => unread.get(id)?.splice(0) ?? [];
  const toast = (message) =>
    client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }).catch(() => {});
  const deliver = (id, answer) => {
    if (answer.user) toast(answer.user);
    if (answer.model) unread.set(id, [...take(id), answer.model]);
    return answer.refusal;
  };

  /** Starts the event's hooks, and returns the first refusal. */
  const send = async (name, id, fields = {}) => {
    if (!existsSync(BIN)) return deliver(id, IF_MISSING[name] ?? {});
    const agent_id = parents.has(id) ? id : undefined;
    const ids = { session_id: root(id), prompt_id: turns.get(root(id)), agent_id };
    const event = { hook_event_name: name, ...ids, cwd: directory, ...fields };
    const fits = (handler) => handler.event === name && (handler.tools?.includes(fields.tool_name) ?? true);
    const refusals = HANDLERS.filter(fits).map((handler) => {
      const refusal = run(handler, event).then((answer) => deliver(id, answer));
      return handler.async ? undefined : refusal;
    });
    return (await Promise.all(refusals)).find(Boolean);
  };
  const call = (tool_name, tool_use_id, tool_input) => ({ tool_name, tool_use_id, tool_input });

  // A resumed session sends no event of its start, so the first message or request stands for that.
  const briefing = (id) => {
    if (!briefings.has(id)) briefings.set(id, send("session.start", id).then(() => take(id)));
    return briefings.get(id);
  };
  const turnEnd = async (id) => {
    const refusal = await send("session.idle", id, { stop_hook_active: heldBack.delete(id) });
    if (!refusal) return;
    heldBack.add(id);
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: refusal }] } });
  };
  // OpenCode does not wait for `event`, so `dispose` has to.
  const beforeExit = (work) => (ending = ending.then(work).catch(() => {}));

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      if (parents.has(id)) return;
      await briefing(id);
      turns.set(id, message.id);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await send("chat.message", id, { prompt: typed.map((part) => part.text).join("\n") || undefined });
      const text = take(id).join("\n\n");
      // Parts are sorted by their ids.
      const last = parts.at(-1)?.id ?? `prt_${message.id}`;
      if (text) parts.push({ id: `${last}h`, messageID: message.id, sessionID: id, type: "text", text, synthetic: true });
    },
    "experimental.chat.system.transform": async ({ sessionID: id }, output) => {
      if (id && !parents.has(id)) output.system.push(...(await briefing(id)));
    },
    "tool.execute.before": async ({ tool, sessionID: id, callID }, { args }) => {
      const refusal = await send("tool.execute.before", id, call(tool, callID, args));
      if (refusal) throw new Error(refusal);
      running.add(callID);
    },
    "tool.execute.after": async ({ tool, sessionID: id, callID, args }, output) => {
      running.delete(callID);
      // After a call, a refusal is the text that the model gets in place of its result.
      const masked = await send("tool.execute.after", id, { ...call(tool, callID, args), tool_response: output });
      if (masked && Array.isArray(output?.content)) output.content = [{ type: "text", text: masked }];
      else if (masked && output) output.output = masked;
      for (const text of output ? take(id) : []) {
        if (Array.isArray(output.content)) output.content.push({ type: "text", text });
        else output.output += `\n\n${text}`;
      }
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, error, reply, sessionID: id } = properties ?? {};
      if (type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
      const interrupt = (reason) => beforeExit(() => send("session.interrupt", id, { reason }));
      if (type === "session.error" && error?.name === "MessageAbortedError" && !parents.has(id)) interrupt("stop");
      if (type === "permission.replied" && reply === "reject") interrupt("permission_denied");
      if (type === "session.idle" && !parents.has(id)) beforeExit(() => turnEnd(id));
      if (part?.state?.status === "error" && running.delete(part.callID)) {
        const failed = { ...call(part.tool, part.callID, part.state.input), error: part.state.error };
        beforeExit(() => send("tool.execute.after", part.sessionID, failed));
      }
    },
    dispose: async () => {
      served.delete(directory);
      await ending;
      await Promise.all([...briefings.keys()].map((id) => send("dispose", id, { reason: "exit" })));
    },
  };
};
