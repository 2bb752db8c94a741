import { join } from "node:path";

declare const BUILD_VERSION: string;

/** The package's version, put in by the build. */
export const packageVersion = (): string => BUILD_VERSION;

/** The path of one of the bundles, which all sit in one folder. */
export const bundlePath = (name: "cli.cjs" | "supervisor.cjs" | "pi-lane.mjs" | "compile-cache.cjs"): string =>
  join(import.meta.dirname, name);

/** Node's arguments for running a bundle from its compile cache. */
export const cachedBundle = (name: "supervisor.cjs" | "pi-lane.mjs"): string[] => [
  "--require",
  bundlePath("compile-cache.cjs"),
  bundlePath(name),
];
