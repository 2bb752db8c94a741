import { echo } from "../../../test/rig/model-server.ts";
import { interleave, type Row } from "../row.ts";
import { ask, newPrompt, timeToModel } from "../timing.ts";

export const fallback: Row = {
  manifest: {
    // With no cool-down, each request begins with the first model.
    agents: { defaults: { fallbackCooldown: 0 } },
    workers: [{ id: "lane", model: "local/first", modelFallbacks: ["local/second"] }],
  },
  async measure(fleet) {
    const { server } = fleet;
    await fleet.ok("up");
    server.script = (request) => (request.model === "first" ? { status: 503 } : echo(request));
    const refusalToFallback = async () => {
      await ask(fleet, ["lane"], newPrompt());
      const [refused, taken] = server.requests.slice(-2);
      if (taken.model !== "second") throw new Error("The fallback was not asked.");
      return taken.at - refused.at;
    };
    const firstRequest = () => timeToModel(fleet, (prompt) => ask(fleet, ["lane"], prompt));
    const samples = await interleave({ warmUps: 3, rounds: 21 }, { floor: firstRequest, ours: refusalToFallback });
    const title = "A 503 from the first model → the request at its fallback";
    return [{ title, unit: "ms", floor: "a send → its first request", samples, targets: [{ atMost: 1000 }] }];
  },
};
