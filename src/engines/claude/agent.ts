import { existsSync, mkdirSync, renameSync } from "node:fs";
import type { query } from "@anthropic-ai/claude-agent-sdk";
import { toolRefusal } from "../../policy/tools.ts";
import { Failure } from "../../system/failure.ts";
import type { Agent, Ending, Entry, Opened, Opening, Prompt } from "../hosted/agent.ts";
import type { HostedLane } from "../hosted/lane.ts";
import { Written } from "../hosted/written.ts";
import { healJsonLines, lossText, readJsonLines } from "../json-lines.ts";
import type { Billing } from "../meter.ts";
import { syncTranscript } from "../sync-transcript.ts";
import { callbacksOf } from "./callbacks.ts";
import { Events } from "./events.ts";
import { type Install, loginRemedy, notLoggedIn } from "./install.ts";
import { fixedOptions } from "./options.ts";
import type { Pane } from "./pane.ts";
import { ClaudeProcess } from "./process.ts";
import { type ClaudeSettings, claudeHome, sessionIdOf, transcriptFile } from "./settings.ts";
import { closeGaps, entriesOf, idsIn, type Row, withCallsRestored } from "./transcript.ts";
import { nameOf, priceOf, Tally } from "./usage.ts";

export class ClaudeAgent implements Agent {
  written: Written<Row> | undefined;
  readonly billing: Billing;
  readonly retriesEmptyReply = true;
  readonly #lane: HostedLane<ClaudeSettings>;
  readonly #sdk: Install & { query: typeof query };
  readonly #pane: Pane | undefined;
  /** Steers that have been sent, and that the model has yet to get. */
  readonly #steers = new Map<string, Prompt>();
  #process: ClaudeProcess | undefined;
  #sessionId = "";
  /** The system prompt that the process was started with. */
  #instructions = "";
  #turn = { begun: false, interrupted: false };

  constructor(lane: HostedLane<ClaudeSettings>, sdk: Install & { query: typeof query }, pane: Pane | undefined) {
    this.#lane = lane;
    this.#sdk = sdk;
    this.#pane = pane;
    this.billing = { model: nameOf(lane.settings.endpoint), price: priceOf(lane.settings.endpoint), onPlan: false };
  }

  get #file(): string {
    return transcriptFile(this.#lane.settings.folder, this.#sessionId);
  }

  async open({ transcript }: Opening): Promise<Opened> {
    await this.#process?.close();
    this.#sessionId = sessionIdOf(transcript);
    return { id: this.#sessionId, entries: entriesOf(await this.#launch()) };
  }

  async start(prompt: Prompt): Promise<void> {
    this.#turn = { begun: false, interrupted: false };
    // Claude takes a system prompt only as it starts.
    if (this.#lane.host.instructions() !== this.#instructions) await this.#relaunch();
    this.#entered({ type: "prompt", id: prompt.id, text: prompt.text });
    await this.#process?.send(prompt);
  }

  async steer(prompt: Prompt): Promise<void> {
    this.#steers.set(prompt.id, prompt);
    await this.#process?.send(prompt);
  }

  interrupt(): void {
    this.#turn.interrupted = true;
    if (this.#turn.begun) this.#process?.interrupt();
  }

  async withdraw(promptId: string): Promise<void> {
    await this.#relaunch(promptId);
  }

  hasDraft(): boolean {
    return this.#pane?.hasDraft ?? false;
  }

  async close(): Promise<void> {
    await Promise.all([this.#process?.close(), this.#pane?.close()]);
  }

  /** A lane with no Claude must restart. */
  async #relaunch(withdrawn?: string): Promise<void> {
    await this.#process?.close();
    await this.#launch(withdrawn).catch((error) => this.#lane.host.died(error.message));
  }

  /** Gives the transcript's rows, once the file holds all of them in one chain. No Claude may be running. */
  async #repaired(): Promise<Row[]> {
    const { storage, link } = this.#lane;
    const file = this.#file;
    const { rows: whole, torn } = readJsonLines<Row>(file);
    const rows = withCallsRestored(whole);
    const lost = Math.max(torn, closeGaps(rows));
    if (lost === 0) return rows;
    storage.write(() => healJsonLines(file, rows));
    const problem = await storage.written();
    if (problem) throw new Failure(problem);
    void link.note("conversation", lossText(file, lost));
    return rows;
  }

  /** Gives the transcript as Claude found it. */
  async #launch(withdrawn?: string): Promise<Row[]> {
    const { host, settings } = this.#lane;
    const found = await this.#repaired();
    const before = found.find(({ uuid }) => withdrawn !== undefined && uuid === withdrawn)?.parentUuid;
    // Claude can neither resume a transcript with no prompt in it, nor begin one that exists.
    const rows = before !== null && found.some(({ type }) => type === "user") ? found : [];
    if (rows.length === 0 && existsSync(this.#file)) renameSync(this.#file, `${this.#file}.${Date.now()}.unused`);
    mkdirSync(claudeHome(settings.folder), { recursive: true, mode: 0o700 });
    this.#instructions = host.instructions();
    this.written = new Written(this.#file, idsIn);
    const tally = new Tally(settings.endpoint, rows.findLast((row) => row.type === "cost-state")?.modelUsage ?? {});
    const countUnstreamed = async () => {
      const totals = await claude.totals();
      const usage = totals && tally.settle(totals);
      if (usage) host.used(usage);
    };
    const claude: ClaudeProcess = new ClaudeProcess(this.#sdk.query, {
      ...fixedOptions(settings),
      ...callbacksOf(this.#lane, countUnstreamed),
      ...(existsSync(this.#file)
        ? { resume: this.#sessionId, resumeSessionAt: before ?? undefined }
        : { sessionId: this.#sessionId }),
      pathToClaudeCodeExecutable: this.#sdk.program,
      systemPrompt: { type: "custom", prompt: this.#instructions, snapshot: false },
    });
    this.#process = claude;
    const [{ account }, context] = await Promise.all([
      claude.query.initializationResult(),
      claude.query.getContextUsage({ detail: "summary" }),
    ]).catch((error) => Promise.reject(new Error(claude.explain(error))));
    if (account.apiProvider === "firstParty" && account.tokenSource === "none" && !account.apiKeySource) {
      throw new Failure(notLoggedIn(this.#sdk));
    }
    const hasKey = account.apiKeySource !== undefined && account.apiKeySource !== "none";
    const hasPlan = account.subscriptionType !== undefined || /claude\.ai|OAUTH/.test(account.tokenSource ?? "");
    this.billing.onPlan = hasPlan && !hasKey;
    const sizes = { model: nameOf(settings.endpoint), window: context.maxTokens };
    host.measured({ ...sizes, tokens: context.totalTokens });
    const { heard } = new Events({
      ...sizes,
      host,
      tally,
      loginRemedy: loginRemedy(this.#sdk),
      begun: () => {
        this.#turn.begun = true;
        if (this.#turn.interrupted) claude.interrupt();
      },
      took: (id) => {
        const steer = this.#steers.get(id);
        if (steer) this.#entered({ type: "prompt", id, text: steer.text });
      },
      streamed: (text) => this.#pane?.streamed(text),
      entered: (entry) => this.#entered(entry),
      ended: (ending) => this.#ended(ending),
    });
    void claude.listen({ heard, died: host.died });
    return rows;
  }

  #entered(entry: Entry): void {
    const { host, settings, toolbox } = this.#lane;
    if (entry.type === "prompt") this.#steers.delete(entry.id);
    // A call of a tool that is hidden from it never reaches the toolbox.
    const refusal = entry.type === "call" && toolRefusal(settings.tools, entry.name);
    if (refusal) toolbox.refused(refusal);
    host.entered(entry);
  }

  #ended(ending: Ending): void {
    const { host } = this.#lane;
    this.#steers.clear();
    const file = this.#file;
    this.#lane.storage.write(() => syncTranscript(file));
    // Claude gives up its turn on a signal too. Nobody has cancelled that one, and the next process resumes it.
    if (ending.type === "interrupted" && !this.#turn.interrupted) host.died("Claude was told to stop.");
    else host.ended(ending);
  }
}
