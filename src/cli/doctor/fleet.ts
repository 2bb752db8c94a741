import { readAddress } from "../../protocol/address.ts";
import type { Status, WorkerStatus } from "../../protocol/methods.ts";
import type { Inputs } from "../../supervisor/setup/saved-inputs.ts";
import { packageVersion } from "../../system/build.ts";
import { Code, hasCode, messageOf } from "../../system/failure.ts";
import { withFleet } from "../fleet.ts";
import { runningInputs, settingsInForce, shellDifference } from "../running-fleet.ts";
import { type Finding, fault, ok, unconfined, warning } from "./check.ts";

/** What the running fleet goes by, if there is one, and the findings that say so. */
export async function inputsInForce(root: string): Promise<{ inputs?: Inputs; findings: Finding[] }> {
  try {
    return await withFleet(root, async (client) => {
      const running = await settingsInForce(client);
      if (!running) return { findings: [] };
      const { manifestError, variables, stale } = running;
      const manifest = manifestError ? "last good manifest" : "manifest";
      const among = variables.length > 0 ? `, which sets ${variables.join(", ")}` : "";
      const findings = [
        ok(`these checks describe the running fleet: its ${manifest}, flags and environment${among}`),
        ...shellDifference(running).map(warning),
        ...stale.map((id) => warning(`${id} has yet to restart to take a change, and is checked as it will be then.`)),
      ];
      return { inputs: runningInputs(root), findings };
    });
  } catch (error) {
    return { findings: [warning(`These checks describe this shell, not the running fleet. ${messageOf(error)}`)] };
  }
}

/** Only looks: it starts no supervisor and wakes no lane. */
export async function checkFleet(root: string): Promise<Finding[]> {
  if (!readAddress(root)) return [ok("not up")];
  try {
    return findingsIn(await withFleet(root, (client) => client.call("status", {})));
  } catch (error) {
    const gone = hasCode(error, Code.notUp);
    return [fault(gone ? "It ended without `down`, as in a reboot. Run `orchestrator up`." : messageOf(error))];
  }
}

function findingsIn({ supervisor, notices, workers }: Status): Finding[] {
  const findings = [
    ok(`up, with supervisor ${supervisor.pid}`),
    ...notices.map(warning),
    ...workers.flatMap((lane) =>
      lane.unconfined && lane.state !== "disabled" ? unconfined(lane.id, lane.unconfined) : [],
    ),
    ...workers.flatMap(laneFindings),
  ];
  if (supervisor.release === packageVersion()) return findings;
  const versions = `The supervisor is version ${supervisor.release}, and this command ${packageVersion()}.`;
  return [...findings, warning(`${versions} Run \`orchestrator restart --supervisor\`.`)];
}

function laneFindings({ id, state, reason, needsPerson }: WorkerStatus): Finding[] {
  const why = reason ? `: ${reason}` : "";
  if (state === "failed") return [fault(`${id} has failed${why}\nMend that, then run \`orchestrator restart ${id}\`.`)];
  return needsPerson || state === "backoff" ? [warning(`${id} (${state})${why}`)] : [];
}
