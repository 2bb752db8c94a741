// From a source file and the project's present files to the new ones. Nothing here writes.
import { basename, dirname } from "node:path";
import { badInput, isFailure } from "../../system/failure.ts";
import { SCHEMA_FILE } from "../../system/project.ts";
import { render } from "../edit/append.ts";
import { Document } from "../edit/document.ts";
import { Findings } from "../findings.ts";
import { parseManifest } from "../parse.ts";
import { readManifest } from "../read.ts";
import { manifestSettings } from "../settings.ts";
import { namesBySpelling } from "../shapes.ts";
import type { Sources } from "../sources.ts";
import { parseSyntax } from "../syntax.ts";
import type { Environment } from "../types.ts";
import { importAgents } from "./agents.ts";
import { importDiscord } from "./discord.ts";
import { Draft } from "./draft.ts";
import { Field, type LeftOut } from "./field.ts";
import { hideFromAgents, Keys } from "./keys.ts";
import { merge } from "./merge.ts";
import { misroutings, reroutings } from "./misrouting.ts";
import { missingKeys } from "./missing.ts";
import { Models } from "./models.ts";
import { neighboursOf, sharedProfiles, spareNeighbours } from "./neighbours.ts";
import { importPiClawa } from "./pi-clawa.ts";
import { Secrets } from "./secrets.ts";
import { importSections } from "./sections.ts";
import { recognise, type Tool } from "./tools.ts";

export interface SourceFile {
  /** Absolute. */
  path: string;
  text: string;
}

/** Holds no secret. */
export interface Report {
  kind: Tool["id"];
  tool: string;
  /** The default agent's is the first. */
  workers: string[];
  /** Keys of the manifest. */
  imported: string[];
  /** The agent settings that the file omits, and that have the tool's own default. */
  fromDefaults: string[];
  /** The names of the variables in claw.env. */
  secrets: string[];
  leftOut: LeftOut[];
  notes: string[];
}

/** The manifest is empty if the project has none. */
export function planImport(root: string, file: SourceFile, before: Sources, env: Environment) {
  const draft = drafted(root, file, before.secrets, env);
  const { tool, source, secrets } = draft.origin;
  // Variables such as GRIP_PROFILE are for one run, and must not decide what is written.
  const lasting = { HOME: env.HOME };
  const values = render({ $schema: `./${SCHEMA_FILE}`, ...draft.manifest() }, { newLine: "\n", step: "  " });
  const alone = `// Imported from ${tool.name}. \`orchestrator config check\` validates it.\n${values}\n`;
  const manifest = before.manifest === "" ? alone : extended(before, draft, alone, lasting);
  const after = { manifest, secrets: secrets.textFor(manifest) };
  const resolved = explained("the result would be wrong", () => parseManifest(root, after, lasting));

  const ours = namesBySpelling(manifestSettings);
  const report: Report = {
    kind: tool.id,
    tool: tool.name,
    workers: draft.workers.map(({ id }) => id),
    imported: keysOf(draft),
    fromDefaults: [...draft.assumed],
    secrets: secrets.usedBy(manifest).map(([name]) => name),
    leftOut: source.children
      .filter(({ isSet, isBlank, name }) => isSet && !(isBlank && ours.has(name)))
      .flatMap((field) => field.leftOut()),
    notes: [...draft.notes, ...missingKeys(draft, resolved, manifest, env)],
  };
  return { after, report };
}

/** `alone` is the manifest that the draft makes by itself. */
function extended(before: Sources, draft: Draft, alone: string, env: Environment): string {
  const { root, secrets } = draft.origin;
  const present = explained("the manifest has errors", () => readManifest(root, before, env, {}));
  const imported = explained("the result would be wrong", () =>
    readManifest(root, { ...before, manifest: alone }, env, {}),
  );
  spareNeighbours(draft, present);
  const document = new Document(before.manifest);
  const clashes = [
    ...merge(document, draft.manifest(), secrets),
    ...misroutings(present, imported),
    ...sharedProfiles(draft, present),
  ];
  if (clashes.length === 0) {
    const resolved = (manifest: string) =>
      explained("the result would be wrong", () =>
        parseManifest(root, { manifest, secrets: secrets.textFor(manifest) }, env),
      );
    clashes.push(...reroutings(neighboursOf(draft, present), resolved(before.manifest), resolved(document.text)));
  }
  if (clashes.length === 0) return document.text;
  const remedy = "Remove those from .pi/claw.jsonc, or import into a folder of its own with -C.";
  throw badInput(`Nothing was written, as the file clashes with the manifest:\n${clashes.join("\n")}\n${remedy}`);
}

function drafted(root: string, { path, text: whole }: SourceFile, secretsText: string, env: Environment): Draft {
  const text = whole.replace(/^\ufeff/, "");
  const findings = new Findings(text, path);
  const tree = text.trim() === "" ? undefined : parseSyntax(text, findings);
  explained("the file is no JSON config of PicoClaw, picobot, Grip or pi-clawa", () => findings.throwIfErrors());
  const source = new Field(text, tree ? [tree] : []);
  const tool = recognise(source);
  if (!tool) {
    const lacks =
      'It lacks their "agents.defaults", "model_list", "providers" or "clawas", or has another tool\'s keys.';
    throw badInput(`${path} is no config of PicoClaw, picobot, Grip or pi-clawa. ${lacks} Nothing was written.`);
  }
  const folder = tool.id === "pi-clawa" && basename(dirname(path)) === ".pi" ? dirname(dirname(path)) : dirname(path);
  const draft = new Draft({ tool, source, folder, root, findings, secrets: new Secrets(tool.id, secretsText) });
  if (tool.id === "pi-clawa") {
    importPiClawa(draft);
  } else {
    const keys = new Keys(draft);
    const models = new Models(draft, keys);
    importAgents(draft, models);
    Object.assign(draft.sections, models.sections());
    importSections(draft, keys);
    importDiscord(draft, keys);
    hideFromAgents(draft, [path, ...keys.files], env);
  }
  explained("the file has wrong values", () => findings.throwIfErrors());
  return draft;
}

function explained<Result>(cause: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw isFailure(error) ? badInput(`Nothing was written, as ${cause}:\n${error.message}`) : error;
  }
}

function keysOf(draft: Draft): string[] {
  return Object.entries(draft.manifest()).flatMap(([key, value]) =>
    key === "agents" || key === "tools" ? Object.keys(Object(value)).map((inner) => `${key}.${inner}`) : key,
  );
}
