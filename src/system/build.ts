import { join } from "node:path";

declare const BUILD_VERSION: string;

/** The package's version, put in by the build. */
export const packageVersion = (): string => BUILD_VERSION;

/** The path of one of the bundles, which all sit in one folder. */
export const bundlePath = (name: "cli.cjs" | "supervisor.cjs" | "pi-lane.mjs"): string =>
  join(import.meta.dirname, name);
