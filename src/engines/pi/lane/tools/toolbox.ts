// All that confines a Pi lane, put together: its own tools in place of Pi's, the gate, and what Pi reads on its behalf.

import { join } from "node:path";
import type {
  DefaultResourceLoader,
  ExtensionAPI,
  ExtensionFactory,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { Refusal } from "../../../../sandbox/confinement.ts";
import { readFile } from "../../../../sandbox/files.ts";
import { followOrKeep } from "../../../../sandbox/links.ts";
import type { LocalTool } from "../../../../tools/local.ts";
import type { Link } from "../../../link.ts";
import { askOnTerminal } from "../../../terminal.ts";
import { SavedOutput } from "../../../toolbox/saved-output.ts";
import { Workbench, type WorkbenchHost } from "../../../toolbox/workbench.ts";
import type { PiSettings } from "../../settings.ts";
import type { Pi } from "../pi.ts";
import { installGate } from "./gate.ts";
import { mcpExtension, registerServers } from "./mcp.ts";
import { savePastedImages, savingOutput } from "./output-files.ts";
import { boundUserCommands } from "./user-commands.ts";

type LoaderOptions = Partial<ConstructorParameters<typeof DefaultResourceLoader>[0]>;

const asPiTool = ({ run, ...description }: LocalTool): ToolDefinition => ({
  ...description,
  label: description.name,
  execute: async (_, args, signal) => ({ content: await run(args, signal), details: undefined }),
});

export class Toolbox extends Workbench {
  /** Given to Pi as its own, which no extension can replace. */
  readonly definitions: ToolDefinition[];
  /** Pi's own extensions, with their files among the lane's saved output. */
  readonly mcp: ExtensionFactory;
  readonly codemode: ExtensionFactory;
  readonly #pi: Pi;
  readonly #settings: PiSettings;

  constructor(pi: Pi, settings: PiSettings, link: Link<unknown>, host: WorkbenchHost) {
    const terminal = link.chat?.once ? askOnTerminal((id, approved) => this.approvals.decide(id, approved)) : undefined;
    const waiting: WorkbenchHost["waiting"] = (approvals) => {
      host.waiting(approvals);
      terminal?.(approvals[0]);
    };
    super(settings, link, { runsOutside: [] }, { ...host, waiting });
    this.#pi = pi;
    this.#settings = settings;
    this.definitions = [...this.toolsFrom(pi), ...this.web.tools.map(asPiTool)];
    const mcp = mcpExtension(pi, settings, (detail) => void link.note("mcp", detail));
    this.mcp = savingOutput(mcp, settings.folder, this.saved);
    this.codemode = savingOutput(pi.createCodemodeExtension(), settings.folder, this.saved);
  }

  extend(api: ExtensionAPI): void {
    const { approvals } = this;
    installGate(api, this.#settings.tools, this);
    registerServers(api, this.mcpServers);
    boundUserCommands(this.#pi, api, this.saved, new SavedOutput(this.#settings.folder, "user-output"));
    savePastedImages(api, this.saved);
    // Commands rather than a dialog, so that a stray Enter approves nothing.
    for (const verb of ["approve", "deny"]) {
      api.registerCommand(verb, {
        description: `${verb === "approve" ? "Allow" : "Refuse"} the tool call that waits for you`,
        async handler(id, { ui }) {
          const chosen = id.trim() || approvals.waiting[0]?.id;
          if (!chosen || !approvals.decide(chosen, verb === "approve"))
            ui.notify("Nothing like that waits.", "warning");
        },
      });
    }
  }

  /** Pi reads context files, system prompts and skills by itself. They reach the model only if the agent could read them too. */
  loaderOptions(): LoaderOptions {
    const reread = (path: string): string | undefined => {
      try {
        return new TextDecoder().decode(readFile(this.confinement, path));
      } catch (error) {
        if (error instanceof Refusal) this.refused(error.message);
        return undefined;
      }
    };
    // No agent can write in a `.pi`, so what really is there stands, even in the project's own, which is hidden.
    const ownPrompt = (name: string, loaded: string | undefined): string | undefined => {
      const path = join(this.confinement.workspace, ".pi", name);
      return loaded !== undefined && followOrKeep(path).links.length > 0 ? reread(path) : loaded;
    };
    return {
      agentsFilesOverride: ({ agentsFiles }) => ({
        agentsFiles: agentsFiles.flatMap(({ path }) => {
          const content = reread(path);
          return content === undefined ? [] : { path, content };
        }),
      }),
      systemPromptOverride: (loaded) => ownPrompt("SYSTEM.md", loaded),
      appendSystemPromptOverride: (all) => all.flatMap((loaded) => ownPrompt("APPEND_SYSTEM.md", loaded) ?? []),
      skillsOverride: (found) => ({
        ...found,
        skills: found.skills.filter(({ filePath }) => reread(filePath) !== undefined),
      }),
    };
  }
}
