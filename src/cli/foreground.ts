import { readAddress } from "../protocol/address.ts";
import type { Client } from "../protocol/client.ts";
import { Disconnected } from "../protocol/peer.ts";
import { printHistory } from "./history.ts";
import { seeOut } from "./supervisor-process.ts";
import { printEvent } from "./timeline.ts";

/**
 * Prints events until the fleet is down. Ctrl-C takes it down. A service manager's SIGTERM ends only the supervisor,
 * so that restarting the service interrupts no turn.
 */
export async function stayInForeground(client: Client, json: boolean | undefined): Promise<void> {
  let leaving: Promise<unknown> | undefined;
  const leave = (method: "down" | "handOver") => () => {
    leaving ??= seeOut(client.root, method).finally(() => client.close());
  };
  process.once("SIGINT", leave("down")).once("SIGTERM", leave("handOver"));
  try {
    await printHistory(client, "events", undefined, { follow: true, last: "1", json }, printEvent);
  } catch (error) {
    // With its address still there, the fleet was not taken down: it was lost, and the service should start it again.
    if (!(error instanceof Disconnected) || (!leaving && readAddress(client.root))) throw error;
  }
  await leaving;
}
