// A lane's web tools, for any engine. Nothing heavy is loaded or started before the first call.
import type { Link } from "../../engines/link.ts";
import type { PathSettings } from "../../manifest/types.ts";
import type { WebSettings } from "../../manifest/web-types.ts";
import type { ToolDescription } from "../../protocol/lane-methods.ts";
import type { Confinement } from "../../sandbox/confinement.ts";
import type { LocalTool } from "../local.ts";
import { BROWSER, FETCH, SEARCH } from "./descriptions.ts";
import { findChromium } from "./find-chromium.ts";
import { loadWeb } from "./load.ts";
import type { WebSession } from "./session.ts";

export interface WebHost {
  link: Pick<Link<unknown>, "requestAside">;
  confinement: Pick<Confinement, "isPlantable">;
  /** For the timeline. */
  refused(detail: string): void;
}

export interface WebTools {
  tools: LocalTool[];
  /** Resolves when the browser has ended. */
  close(): Promise<void>;
}

/** `folder` is the lane's own. */
export function webTools(
  { web, paths, folder }: { web: WebSettings; paths: PathSettings; folder: string },
  host: WebHost,
): WebTools {
  const chromium = findChromium(web.browser, process.env.PATH);
  let session: WebSession | undefined;
  const offer = (description: ToolDescription): LocalTool => ({
    ...description,
    async run(args, signal) {
      session ??= new (loadWeb().WebSession)({ web, paths, folder, chromium, host });
      return session.run(description, args, signal);
    },
  });
  return {
    tools: [...(web.search ? [SEARCH] : []), FETCH, ...(chromium ? [BROWSER] : [])].map(offer),
    close: async () => session?.close(),
  };
}
