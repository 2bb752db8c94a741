// All that confines a Pi lane, put together: its own tools in place of Pi's, the gate, and what Pi reads on its behalf.
import { getCompileCacheDir } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { DefaultResourceLoader, ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { commandEnvironment } from "../../../../policy/command-environment.ts";
import type { Approval, Briefing } from "../../../../protocol/lane-methods.ts";
import { Commands } from "../../../../sandbox/commands.ts";
import { Confinement, Refusal } from "../../../../sandbox/confinement.ts";
import { readFile } from "../../../../sandbox/files.ts";
import { followOrKeep } from "../../../../sandbox/links.ts";
import { Approvals } from "../../../approvals.ts";
import type { Link } from "../../../link.ts";
import { userPiFolder } from "../../files.ts";
import type { PiSettings } from "../../settings.ts";
import type { Pi } from "../pi.ts";
import { fileTools } from "./files.ts";
import { installGate } from "./gate.ts";
import { searchTools } from "./search.ts";
import { shellTools } from "./shell.ts";
import { askOnTerminal } from "./terminal.ts";

type LoaderOptions = Partial<ConstructorParameters<typeof DefaultResourceLoader>[0]>;

interface ToolboxHost {
  briefing(): Briefing;
  waiting(approvals: Approval[]): void;
}

export class Toolbox {
  readonly confinement: Confinement;
  readonly approvals: Approvals;
  readonly commands: Commands;
  /** Given to Pi as its own, which no extension can replace. */
  readonly definitions: ToolDefinition[];
  readonly #settings: PiSettings;
  readonly #link: Link<unknown>;

  constructor(pi: Pi, settings: PiSettings, link: Link<unknown>, host: ToolboxHost) {
    this.#settings = settings;
    this.#link = link;
    const piPackages = dirname(dirname(dirname(fileURLToPath(import.meta.resolve("@earendil-works/pi-coding-agent")))));
    // Node runs what it finds there in place of our code and Pi's.
    const compileCache = getCompileCacheDir();
    const engine = {
      secret: [userPiFolder(process.env)],
      runsOutside: [
        import.meta.dirname,
        piPackages,
        process.execPath,
        ...(compileCache ? [dirname(compileCache)] : []),
      ],
    };
    const confinement = new Confinement(settings, engine, () => host.briefing().neighbours);
    this.confinement = confinement;
    this.commands = new Commands(confinement, this.#refused);
    const terminal = link.chat?.once ? askOnTerminal((id, approved) => this.approvals.decide(id, approved)) : undefined;
    this.approvals = new Approvals(link, settings.approvalTimeout, (waiting) => {
      host.waiting(waiting);
      terminal?.(waiting[0]);
    });
    const shell = shellTools(pi, {
      confinement,
      commands: this.commands,
      execTimeout: settings.execTimeout,
      refused: this.#refused,
      environment: (env) =>
        commandEnvironment(env, { ...settings.secrets, ...host.briefing().neighbours }, confinement.sandboxed),
    });
    this.definitions = [...fileTools(pi, confinement), ...searchTools(pi, confinement), ...shell];
  }

  extend(api: ExtensionAPI): void {
    const { confinement, approvals } = this;
    installGate(api, { rules: this.#settings.tools, confinement, approvals, refused: this.#refused });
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
        if (error instanceof Refusal) this.#refused(error.message);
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

  readonly #refused = (detail: string): void => void this.#link.request("lane.note", { type: "refused", detail });
}
