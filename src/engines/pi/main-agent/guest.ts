import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { withFleet } from "../../../cli/fleet.ts";
import { withSupervisor } from "../../../cli/supervisor-process.ts";
import type { Briefing, LaneHello } from "../../../protocol/lane-methods.ts";
import type { GuestSettings } from "../../../protocol/main-methods.ts";
import { findProjectRoot } from "../../../system/project.ts";
import { Link } from "../../link.ts";
import { FleetRelay } from "../../toolbox/fleet.ts";
import { unconfinedWorkspaceSection } from "../../workspace-files.ts";
import { installMemoryPass } from "../memory-pass.ts";
import { MainAgent } from "./chat.ts";

/** The fleet's connection to a Pi of the person's own. It supplies what a lane's extension does for `chat`. */
export class Guest {
  readonly #root: string;
  readonly link: Link<GuestSettings>;
  readonly #hello: LaneHello<GuestSettings>;
  readonly #main: MainAgent | undefined;
  #briefing: Briefing;

  /** Starts the supervisor if need be and `mayStart`. Only a Pi with a terminal starts lanes and takes the mailbox. */
  static async join({ cwd, mode }: ExtensionContext, mayStart: boolean): Promise<Guest> {
    const root = findProjectRoot(cwd);
    const access = await withFleet(root, (client) => {
      const ask = () => client.call("mainAccess", {});
      return mayStart ? withSupervisor(root, ask) : ask();
    });
    const once = mode !== "tui";
    const link = new Link<GuestSettings>({ ...access, chat: { guest: true, once, unattended: once } });
    return new Guest(root, link, await link.hello());
  }

  private constructor(root: string, link: Link<GuestSettings>, hello: LaneHello<GuestSettings>) {
    this.#root = root;
    this.link = link;
    this.#hello = hello;
    this.#briefing = hello.briefing;
    this.#main = link.chat?.once ? undefined : new MainAgent(link, root);
    link.handlers = {
      brief: (briefing) => {
        this.#briefing = briefing;
      },
      quit: () => link.close("The fleet is down. /reload starts it again."),
    };
  }

  enter(api: ExtensionAPI, context: ExtensionContext): void {
    const { settings, tools } = this.#hello;
    let typedTurn = randomUUID();
    api.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
      typedTurn = randomUUID();
      sections.lane = this.#briefing.text;
      sections.workspace = unconfinedWorkspaceSection(settings.cwd, this.#root, settings.blockPaths);
    });
    const relay = new FleetRelay(this.link, tools, () => false);
    for (const { waits: _, ...tool } of tools) {
      api.registerTool({
        ...tool,
        label: tool.name,
        execute: async (_id, args, signal) => {
          // The key only has to last while the link repeats the request: nothing finishes a call after Pi has died.
          const call = { turn: typedTurn, key: randomUUID(), name: tool.name, args };
          const text = await relay.call(call, signal);
          return { content: [{ type: "text", text }], details: undefined };
        },
      });
    }
    const { memoryPassPercent: percent } = settings;
    installMemoryPass(api, this.link, {
      tools: settings.tools,
      dueAt: (window) => percent && Math.floor((window * percent) / 100),
      closing: () => false,
      unconfined: true,
    });
    this.#main?.enter(api, context);
  }
}
