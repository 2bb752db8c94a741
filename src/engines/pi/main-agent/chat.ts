import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Link } from "../../link.ts";

/** What `chat` adds to a lane's extension. It lives as long as the process; `extend` is called for each session. */
export class MainAgent {
  constructor(_link: Link<unknown>, _root: string) {}

  extend(_api: ExtensionAPI): void {}

  /** The turn that tool calls belong to, while the agent acts on reports. */
  turn(): string | undefined {
    return undefined;
  }
}
