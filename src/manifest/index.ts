// The one way in for other code. The CLI loads it as a bundle of its own.
import { parseManifest } from "./parse.ts";
import { readSources } from "./sources.ts";
import type { Environment, Manifest } from "./types.ts";

export { MAIN } from "./agent.ts";
export { editManifest, save } from "./edit/file.ts";
export { setSetting } from "./edit/set.ts";
export { addWorker, removeWorker } from "./edit/workers.ts";
export { explainSettings } from "./explain.ts";
export { manifestJsonSchema } from "./json-schema.ts";
export { type Selector, selectorsIn } from "./selectors.ts";
export type { Sources } from "./sources.ts";
export { type CreatedManifest, createManifest } from "./starter/create.ts";
export type * from "./types.ts";
export { parseManifest, readSources };

export const loadManifest = (root: string, env: Environment): Manifest => parseManifest(root, readSources(root), env);
