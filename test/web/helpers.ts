import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { parseManifest } from "../../src/manifest/index.ts";
import { BROWSER, FETCH } from "../../src/tools/web/descriptions.ts";
import { findChromium } from "../../src/tools/web/find-chromium.ts";
import { builtCli } from "../rig/paths.ts";

/** The built bundle, which finds the parser's thread beside itself. */
export const web = createRequire(builtCli)(join(dirname(builtCli), "web.cjs"));

const folder = mkdtempSync(join(tmpdir(), "lane-"));
afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));

export const manifestWith = (tools, env = {}, secrets = "") =>
  parseManifest("/project", { manifest: JSON.stringify({ tools }), secrets }, { HOME: "/home/user", ...env });

/** One lane's tools, without a lane. No name is looked up but in `names`, so nothing can leave this machine. */
export function session(tools = {}, { names = {}, env = {}, isPlantable = () => false } = {}) {
  const { main } = manifestWith(tools);
  const refusals: string[] = [];
  const lookups: string[] = [];
  async function resolve(name) {
    lookups.push(name);
    if (!names[name]) throw Object.assign(new Error("unknown"), { code: "ENOTFOUND" });
    return [{ address: names[name], family: 4 }];
  }
  const inner = new web.WebSession({
    web: main.web,
    paths: main.paths,
    folder,
    chromium: findChromium(main.web.browser, process.env.PATH),
    host: { refused: (detail) => refusals.push(detail), confinement: { isPlantable } },
    network: { resolve, env },
  });
  const textOf = (content) => content[0].text;
  return {
    refusals,
    lookups,
    close: () => inner.close(),
    fetch: (url, more = {}, signal?) => inner.run(FETCH, { url, ...more }, signal).then(textOf),
    browse: (action, more = {}, signal?) => inner.run(BROWSER, { action, ...more }, signal).then(textOf),
    screenshot: () => inner.run(BROWSER, { action: "screenshot" }),
  };
}
