// The main agent. It runs in the person's own terminal, so it has a lane's tools and budgets, but no lane's life.
import { newTranscript } from "../../engines/engine.ts";
import { engineOf } from "../../engines/index.ts";
import type { Environment, Manifest, Worker } from "../../manifest/types.ts";
import { SUBAGENT_TOOL, toolRefusal } from "../../policy/tools.ts";
import type { GuestSettings } from "../../protocol/main-methods.ts";
import type { ChatOptions } from "../../protocol/methods.ts";
import type { Peer } from "../../protocol/peer.ts";
import { Topic } from "../../store/changes.ts";
import { badInput, Failure } from "../../system/failure.ts";
import { identify, untilEnded } from "../../system/processes.ts";
import { describeTools } from "../../tools/index.ts";
import { briefingOf } from "../briefing.ts";
import type { LaneLink } from "../lanes/link.ts";
import { sandboxNotice } from "../lanes/sandbox-notice.ts";
import { Seat } from "../mail/seat.ts";
import { makeWorkspace } from "../setup/place.ts";
import type { Supervisor } from "../supervisor.ts";
import { laneToken } from "../tokens.ts";
import { MAIN } from "../wording.ts";
import { agentMethods, type LaneMethods } from "./agent.ts";
import { change } from "./change.ts";
import { mailboxMethods } from "./mailbox.ts";
import type { Methods } from "./person.ts";
import { setUpMethods } from "./set-up.ts";

const QUIT_DEADLINE_MS = 3000;

export interface Chat extends Pick<LaneLink, "activity" | "ask"> {
  env: Environment;
  reload(): void;
  quit(): Promise<unknown>;
}

/** A chat's flags and environment are its own and its subagents', and change nothing for the lanes. */
const manifestFor = (
  { configuration }: Supervisor,
  { flags, env }: Pick<ChatOptions, "flags"> & { env: Environment },
): Manifest => configuration.withFlags({ [MAIN]: { values: [], ...flags, env } }, env);

export const chatMethods = (supervisor: Supervisor): Methods<"chat" | "mainAccess" | "bootstrap" | "addWorker"> => ({
  ...setUpMethods(supervisor),

  mainAccess: () => ({ socket: supervisor.place.socket, token: laneToken(supervisor.place.token, MAIN, 0) }),

  /** Tells the CLI what to run. */
  async chat({ flags, env, trust }) {
    const { configuration, place, fleet } = supervisor;
    supervisor.reload();
    if (configuration.error) throw badInput(configuration.error);
    const { main } = manifestFor(supervisor, { flags, env });
    const problem = configuration.problemOf(main, env);
    if (problem) throw badInput(problem);
    supervisor.runs.keep();
    makeWorkspace(place.root, main.cwd);
    await change(fleet, () => trust !== undefined && supervisor.decideTrust([main], trust));
    const withheld = configuration.withheld(main, env);
    const sandbox = await sandboxNotice(configuration.manifest, [main], env);
    return {
      ...configuration.commandOf(main, 0, env),
      cwd: main.cwd,
      askTrust: withheld === "undecided",
      notices: [
        ...sandbox,
        ...(engineOf(main).notices?.(configuration.contextOf(main, env)) ?? []),
        ...(withheld ? [`The Pi settings and extensions in ${main.cwd} are not loaded. --trust loads them.`] : []),
      ],
    };
  },
});

const unconfined = (worker: Worker): Worker => ({ ...worker, paths: { ...worker.paths, restrictToWorkspace: false } });

/** Its subagents wait no longer than `chat -m` itself would. */
const withPatience = (worker: Worker, { once, unattended }: ChatOptions): Worker => ({
  ...worker,
  ...(once && { outageTimeout: 0 }),
  ...(unattended && { approvalTimeout: 0 }),
});

/** A subagent inherits its parent's model and confinement, and a guest has neither from us. */
function guestWelcome({ cwd, paths, context, tools }: Worker) {
  const settings: GuestSettings = {
    cwd,
    tools,
    blockPaths: paths.blockPaths,
    memoryPassPercent: context.memoryPassPercent,
  };
  const offered = (name: string) => name !== SUBAGENT_TOOL && !toolRefusal(tools, name);
  return { settings, tools: describeTools(true).filter(({ name }) => offered(name)) };
}

export function admitChat(
  supervisor: Supervisor,
  peer: Peer,
  options: ChatOptions & { env: Environment },
  { pid, left }: { pid: number | undefined; left: AbortSignal },
) {
  const { store, configuration, chats } = supervisor;
  let manifest = manifestFor(supervisor, options);
  const briefing = () => briefingOf(manifest, options.guest ? unconfined(manifest.main) : manifest.main);
  const agent = pid === undefined ? undefined : identify(pid);
  const interactive = options.once ? undefined : agent;
  // Only one at a time may write to the main conversation.
  const continues = new Seat(store, "conversationHolder", options.guest ? undefined : interactive, left).claim();
  const mailbox = new Seat(store, "mailboxHolder", interactive, left);
  mailbox.claim();
  const chat: Chat = {
    activity: undefined,
    env: options.env,
    ask: (name, params) => peer.request(name, params),
    reload() {
      try {
        manifest = manifestFor(supervisor, options);
        peer.notify("brief", briefing());
      } catch (error) {
        // Its profile may have been removed. It keeps what it had.
        if (!(error instanceof Failure)) throw error;
      }
    },
    quit() {
      peer.notify("quit");
      return untilEnded(agent && !options.guest ? [agent] : [], QUIT_DEADLINE_MS);
    },
  };
  chats.add(chat);
  void peer.closed.then(() => {
    chats.delete(chat);
    store.changes.touch();
    // Its subagents are looked at again.
    store.changes.announce(Topic.events);
  });
  const laneMethods: LaneMethods = {
    ...agentMethods(supervisor, MAIN, () => withPatience(manifest.main, options), left),
    "lane.ready": ({ transcript }) =>
      continues && store.db.commit(() => store.lanes.set(MAIN, "transcript", transcript)),
    "lane.activity"(activity) {
      chat.activity = activity;
      store.changes.touch();
    },
    // The person is looking at it.
    "lane.turnEnded": () => null,
    "lane.cannotStart": () => null,
  };
  const methods = { ...laneMethods, ...mailboxMethods(supervisor, mailbox, left) };
  if (options.guest) return { methods, welcome: { ...guestWelcome(manifest.main), briefing: briefing() } };
  const transcript = (continues && store.lanes.get(MAIN).transcript) || newTranscript();
  const settings = configuration.settingsOf(manifest.main, options.env);
  return { methods, welcome: { settings, transcript, tools: describeTools(true), briefing: briefing() } };
}
