// Starting lanes, and waiting until they are ready.
import { pickVariables, settingVariablesIn } from "../../manifest/setting-variables.ts";
import type { Environment, Flags, LaneFlags, Worker } from "../../manifest/types.ts";
import type { Started } from "../../protocol/methods.ts";
import { Topic } from "../../store/changes.ts";
import { badInput, Code, Failure } from "../../system/failure.ts";
import { sandboxNotice } from "../lanes/sandbox-notice.ts";
import { MOST_FAILURES } from "../lanes/status.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import { change } from "./change.ts";
import { enabledWorker, knownLane, laneNames } from "./lookup.ts";
import type { Methods } from "./person.ts";
import { workerStatus } from "./status.ts";

function reload(supervisor: Supervisor, env?: Environment): void {
  const { configuration } = supervisor;
  supervisor.reload(env);
  if (configuration.error) throw badInput(`${configuration.error}\nThe fleet is up, and keeps its last good manifest.`);
}

/** Gives these lanes alone the caller's environment and flags, or throws and changes nothing. */
export function override(supervisor: Supervisor, workers: Worker[], shell?: Environment, flags?: LaneFlags): void {
  const { configuration } = supervisor;
  const earlier = configuration.flags();
  const own = shell && pickVariables(shell, (name) => shell[name] !== configuration.env[name]);
  const envFor = (id: string) =>
    shell ? { ...configuration.keysLacking(shell, earlier[id]?.env), ...own } : (flags?.env ?? earlier[id]?.env);
  configuration.withFlags(Object.fromEntries(workers.map(({ id }) => [id, { values: [], ...flags, env: envFor(id) }])));
  for (const { id } of workers) configuration.setFlags(id, { values: [], ...(flags ?? earlier[id]), env: envFor(id) });
  reload(supervisor);
}

/** Gives the whole fleet the caller's environment, and these lanes its flags, or throws and changes nothing. */
function overrideFleet(supervisor: Supervisor, workers: Worker[], shell: Environment, flags?: Flags): void {
  const { configuration } = supervisor;
  const env = { ...configuration.keysLacking(shell, configuration.env), ...shell };
  const given = flags ? Object.fromEntries(workers.map(({ id }) => [id, flags])) : {};
  configuration.withFlags(given, env);
  const earlier = configuration.flags();
  for (const [id, next] of Object.entries({ ...earlier, ...given })) {
    configuration.setFlags(id, { ...next, env: configuration.keysLacking(shell, earlier[id]?.env) });
  }
  reload(supervisor, env);
}

/** For a user who expects the lanes that a chat starts to be set as the chat is. */
function chatOnlyNotice({ chats, configuration }: Supervisor): string[] {
  const own = [...chats].flatMap(({ env }) =>
    settingVariablesIn(env).filter((name) => env[name] !== configuration.env[name]),
  );
  const names = [...new Set(own)].join(", ");
  return names ? [`Lanes do not take ${names} from this shell, but only from \`orchestrator up\`.`] : [];
}

export function startingMethods(
  supervisor: Supervisor,
  left: AbortSignal,
): Methods<"untrusted" | "up" | "restart" | "resume"> {
  const { fleet, store, configuration } = supervisor;

  /** The named workers, or all that `up` is for, by the manifest as it is saved now. */
  function chosen(names: string[] | undefined): Worker[] {
    reload(supervisor);
    if (names?.length) return laneNames(fleet, names).map((name) => enabledWorker(supervisor, name));
    return fleet.manifest.workers.filter(({ id, enabled, autostart, lineage }) => {
      const { wanted } = fleet.lane(id);
      return enabled && !lineage && (autostart || wanted === "up" || (wanted === "onDemand" && fleet.hasMail(id)));
    });
  }

  /** Resolves when each lane is ready, has failed, or waits for a person or for tmux. */
  async function started(workers: Worker[], named: boolean): Promise<Started> {
    // More than the cap holds would only push each other out.
    if (named && workers.length <= fleet.sleep.cap) for (const { id } of workers) fleet.sleep.rouse(id);
    const settled = ({ id }: Worker) => {
      const { process, crashes } = fleet.lane(id);
      const { state } = fleet.standing(id);
      if (fleet.sleep.isWaiting(id) && fleet.sleep.anyDozing && named) return false;
      return state !== "starting" && !(state === "backoff" && !process && crashes > 0);
    };
    // The probe starts a process too, so it goes behind the launches.
    await supervisor.processes.settled(workers.map(({ id }) => id));
    // The command may have changed their settings, and gives them all one environment.
    const current = workers.map((worker) => fleet.worker(worker.id) ?? worker);
    const [first] = current;
    const sandbox = first ? await sandboxNotice(configuration.manifest, current, configuration.envOf(first)) : [];
    await store.changes.until([Topic.lanes], () => workers.every(settled) || undefined, left);
    if (fleet.closing) throw new Failure("The fleet was taken down meanwhile.", Code.failed);
    return {
      workers: workers.map(({ id }) => workerStatus(fleet, id)),
      notices: [...configuration.notices(current), ...sandbox],
    };
  }

  return {
    untrusted: ({ workers }) =>
      chosen(workers)
        .filter((worker) => configuration.withheld(worker) === "undecided")
        .map(({ id, cwd }) => ({ worker: id, cwd })),

    async up({ workers: names, env, trust, keepStopped, flags }) {
      await supervisor.tmux.checkVersion(configuration.trustedPath(env));
      const all = chosen(names);
      supervisor.runs.keep();
      const workers = keepStopped && !names?.length ? all.filter(({ id }) => fleet.lane(id).wanted !== "down") : all;
      await change(fleet, () => {
        if (env) overrideFleet(supervisor, workers, env, flags);
        else override(supervisor, workers, undefined, flags);
        if (trust !== undefined) supervisor.decideTrust(workers, trust);
        for (const { id } of workers) fleet.start(id);
      });
      const result = await started(workers, Boolean(names?.length));
      return env ? result : { ...result, notices: [...result.notices, ...chatOnlyNotice(supervisor)] };
    },

    async restart({ workers: names, env, fresh, flags }) {
      await supervisor.tmux.checkVersion();
      const workers = chosen(names);
      await change(fleet, () => {
        override(supervisor, workers, env, flags);
        for (const { id } of workers) {
          fleet.start(id, "restart");
          if (!fresh) continue;
          for (const running of store.messages.running(id))
            fleet.mail.cancel(running, "Its conversation was replaced.");
          store.lanes.set(id, "transcript", null);
        }
      });
      return started(workers, true);
    },

    async resume({ worker }) {
      const ids = worker === MAIN ? [] : fleet.pools.lanes(worker).map((id) => knownLane(fleet, id));
      const resumed = ids.some((id) => {
        const { state } = fleet.standing(id);
        const failing = store.lanes.get(id).failures >= MOST_FAILURES;
        return state === "backoff" || state === "failed" || (state === "blocked" && failing);
      });
      const released = await change(fleet, () => {
        for (const id of ids) {
          fleet.unblock(id);
          if (fleet.lane(id).wanted === "up") fleet.start(id);
          fleet.links.get(id)?.tell("retryNow", {});
        }
        return fleet.mail.release([...ids, fleet.worker(ids[0] ?? "")?.pool ?? worker]);
      });
      const workers = ids.flatMap((id) => fleet.worker(id) ?? []);
      return { released, resumed, ...(await started(workers, false)) };
    },
  };
}
