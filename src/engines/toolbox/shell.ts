// Pi's bash tool on our commands, and the tool for what they leave running.
import type { BashOperations, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Environment } from "../../manifest/types.ts";
import type { Commands } from "../../sandbox/commands.ts";
import type { Confinement } from "../../sandbox/confinement.ts";
import { refusalsIn } from "../../sandbox/explain.ts";
import { Failure } from "../../system/failure.ts";
import { excerpt, plural } from "../../system/text.ts";
import type { Pi } from "../pi/lane/pi.ts";
import { Capture, MAX_KEPT_BYTES, MIB } from "./capture.ts";
import type { Saved, SavedOutput } from "./saved-output.ts";

const EXPLAINED_BYTES = 16_384;
/** With our note this is less than what Pi cuts, so Pi saves no copy of its own. */
const SHOWN = { maxBytes: 45_000, maxLines: 1990 };
/** What a codemode script gets. */
const SCRIPT_BYTES = MIB;
const UPDATE_MS = 100;

export const BASH_DESCRIPTION =
  "Run a bash command in the workspace, and get its output. Of long output you get the end, and a file with up to " +
  `${MAX_KEPT_BYTES / MIB} MB of it, which lasts until newer ones need the room.`;

interface Shell {
  confinement: Confinement;
  commands: Commands;
  saved: SavedOutput;
  execTimeout: number;
  environment(env: Environment): Environment;
  refused(refusal: string): void;
}

/** The last lines within these limits, and whether there was more. */
export const endOf = (pi: Pi, output: Capture, limits: { maxBytes: number; maxLines: number }) =>
  // The extra bytes make Pi cut what is longer, and with it a character that was split.
  pi.truncateTail(output.end(limits.maxBytes + 4).toString(), limits);

/** Calls `show` soon after a request, but only so often, and never after `stop`. */
export function throttled(show: () => void) {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  return {
    request() {
      if (stopped) return;
      timer ??= setTimeout(() => {
        timer = undefined;
        show();
      }, UPDATE_MS);
    },
    stop() {
      stopped = true;
      clearTimeout(timer);
    },
  };
}

/** Gives Pi's answer for the command, or throws Pi's error. The output goes to `output` alone. */
async function run(
  { confinement, commands, execTimeout, environment, refused }: Shell,
  command: string,
  { signal, timeout, env }: Parameters<BashOperations["exec"]>[2],
  output: Capture,
  changed: () => void,
): ReturnType<BashOperations["exec"]> {
  const timeoutSeconds = Math.min(timeout && timeout > 0 ? timeout : execTimeout, execTimeout);
  const { status, undone } = await commands.run(command, {
    env: environment(env ?? process.env),
    timeoutSeconds,
    signal,
    onOutput(data) {
      output.write(data);
      changed();
    },
  });
  const end = output.end(EXPLAINED_BYTES).toString();
  const refusals = [...undone, ...(confinement.sandboxed ? refusalsIn(end, confinement) : [])];
  if (status === "timeout" && timeoutSeconds === execTimeout) {
    refusals.push(`Ended the command after ${execTimeout} s. The person can allow longer with execTimeout.`);
  }
  for (const refusal of refusals) {
    refused(refusal);
    output.write(Buffer.from(`\n[${refusal}]`));
  }
  // Pi knows these two by their messages.
  if (typeof status === "string") throw new Error(status === "timeout" ? `timeout:${timeoutSeconds}` : status);
  return { exitCode: status === 0 && undone.length > 0 ? 1 : status };
}

/** Pi would keep all output, without a bound, in the host's temporary folder. So it is handed only what the model sees. */
function bashTool(pi: Pi, shell: Shell): ToolDefinition {
  const { confinement, saved } = shell;
  const bash = pi.createBashToolDefinition(confinement.workspace);
  const execute: typeof bash.execute = async (id, input, signal, onUpdate, context) => {
    const output = new Capture();
    let kept: Saved | undefined;
    const live = throttled(() =>
      onUpdate?.({ content: [{ type: "text", text: endOf(pi, output, SHOWN).content }], details: undefined }),
    );
    const exec: BashOperations["exec"] = (command, _, options) =>
      run(shell, command, options, output, live.request).finally(() => {
        live.stop();
        const { content, truncated, outputLines } = endOf(pi, output, SHOWN);
        if (truncated) kept = saved.saveText(output);
        const note = kept ? `\n\n[Showing the end, ${plural(outputLines, "line")}. ${kept.note}]` : "";
        options.onData(Buffer.from(content + note));
      });
    const once = pi.createBashToolDefinition(confinement.workspace, { operations: { exec } });
    const result = await once.execute(id, input, signal, onUpdate, context);
    if (!kept) return result;
    const truncated = output.size > SCRIPT_BYTES;
    const where: Record<string, string> = kept.file
      ? { full_output_path: saved.seenAs(kept.file) }
      : { full_output_error: kept.note };
    const forScript = { output: output.within(SCRIPT_BYTES).toString(), truncated, ...(truncated && where) };
    return { ...result, structuredContent: { ...(result.structuredContent as object), ...forScript } };
  };
  return { ...bash, description: BASH_DESCRIPTION, execute } as ToolDefinition;
}

export const jobsTool = (commands: Commands): ToolDefinition => ({
  name: "jobs",
  label: "jobs",
  description:
    "List the commands that have left something running in the background, with their latest output, or stop one. " +
    "A later command can reach such a job by its port, but may be unable to see or kill it.",
  parameters: { type: "object", properties: { stop: { type: "integer", description: "The id of the job to stop" } } },
  async execute(_, args) {
    const { stop } = args as { stop?: number };
    const jobs = await commands.jobs();
    const listed = jobs.map(({ id, command, output }) => `Job ${id}: ${excerpt(command, 200)}\n${output}`.trimEnd());
    let text = listed.join("\n\n") || "No jobs are running.";
    if (stop !== undefined) {
      const job = jobs.find(({ id }) => id === stop);
      if (!job) throw new Failure(`There is no job ${stop}. ${text}`);
      await job.stop();
      text = `Stopped job ${stop}.`;
    }
    return { content: [{ type: "text", text }], details: undefined };
  },
});

export const shellTools = (pi: Pi, shell: Shell): ToolDefinition[] => [bashTool(pi, shell), jobsTool(shell.commands)];
