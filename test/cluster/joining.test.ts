import { expect, onTestFinished, test } from "vitest";
import { CLUSTER_VERSION } from "../../src/bridges/nats/envelopes.ts";
import { Membership } from "../../src/bridges/nats/membership.ts";
import { Cable } from "../rig/nats.ts";
import { withDeadline } from "../rig/waiting.ts";
import { natsServer } from "./helpers.ts";

test("a machine that is stopped as it joins does stop, though the server then falls silent", async () => {
  const cable = await Cable.lay(await natsServer());
  onTestFinished(() => cable.close());
  const stopped = Promise.withResolvers();
  const machine = {
    record: () => ({ version: CLUSTER_VERSION, machine: "m", hostname: "h", workers: [] }),
    noticed() {},
    // This is read just after the host's name has been claimed.
    get answer() {
      stopped.resolve(membership.stop(false));
      cable.cut();
      return () => null;
    },
  };
  const settings = { urls: [cable.url], name: "fleet", host: "home", takesOver: false };
  const membership = new Membership(settings, machine, Promise.resolve());

  const ended = withDeadline(
    () => "the membership to end",
    () => stopped.promise,
  );
  await expect(ended).resolves.toBeUndefined();
});
