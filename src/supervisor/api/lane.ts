// What a lane may ask. The sender is always the lane that showed the token.
import type { LaneMethod, LaneParams } from "../../protocol/lane-methods.ts";
import type { Peer } from "../../protocol/peer.ts";
import { publicMessage } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import { identify } from "../../system/processes.ts";
import { describeTools, runTool, type ToolActions } from "../../tools/index.ts";
import type { LaneLink } from "../lane-link.ts";
import type { Supervisor } from "../supervisor.ts";
import { checkFits, enabledWorker, waitingOn } from "./lookup.ts";

type LaneMethods = { [M in LaneMethod]: (params: LaneParams<M>) => unknown };

interface Caller {
  worker: string;
  launch: number;
  pid: number | undefined;
  outdated: boolean;
}

/** Accepts a connection as the lane's current process. Its pid must be on disk before it gets the `welcome`. */
export function admitLane(supervisor: Supervisor, peer: Peer, { worker: id, launch, pid, outdated }: Caller) {
  const { fleet, processes } = supervisor;
  const { process } = fleet.lane(id);
  const worker = fleet.worker(id);
  if (!worker || !pid || process?.launch !== launch || process.phase === "ending" || (process.id?.pid ?? pid) !== pid) {
    throw badInput(`This process is no longer the lane ${id}.`);
  }
  const context = supervisor.configuration.contextOf(worker);
  const transcript = supervisor.store.db.write(() => {
    const { lanes, events } = supervisor.store;
    const known = lanes.get(id).transcript;
    const expected = known !== null && process.phase === "starting" && !fleet.store.messages.running(id)[0]?.fresh;
    if (expected && !supervisor.engine.hasTranscript(context, known)) {
      events.add({ type: "conversation", worker: id, detail: `${known} is missing, so it starts empty` });
    }
    const transcript = known ?? supervisor.engine.newTranscript();
    lanes.set(id, "transcript", transcript);
    fleet.apply(id, { type: "spawned", launch, id: identify(pid) ?? null });
    return transcript;
  });
  const link: LaneLink = {
    launch,
    outdated,
    ready: false,
    activity: undefined,
    pinged: false,
    unresponsive: false,
    told: {},
    tell: (name, params) => peer.notify(name, params),
    ping: () => peer.request("ping"),
  };
  fleet.links.set(id, link);
  void peer.closed.then(() => {
    if (fleet.links.get(id) !== link) return;
    fleet.links.delete(id);
    void processes.watch(id, launch);
    fleet.refresh(id);
  });
  const welcome = { settings: supervisor.engine.settings(context), transcript, tools: describeTools() };
  return { welcome, methods: laneMethods(supervisor, id, link) };
}

function laneMethods(supervisor: Supervisor, id: string, link: LaneLink): LaneMethods {
  const { fleet, store } = supervisor;
  /** Answers once the change is on disk. A process that has been replaced changes nothing. */
  const stored =
    <Params>(change: (params: Params) => unknown) =>
    async (params: Params) => {
      const result = fleet.links.get(id) === link ? store.db.write(() => change(params)) : null;
      await store.db.durable();
      return result;
    };
  return {
    "lane.ready": stored(({ transcript, activity }) => {
      supervisor.processes.started(id, link.launch);
      fleet.laneReady(id, link, transcript, activity);
    }),
    "lane.activity": (activity) => fleet.laneActive(id, link, activity),
    "lane.turnEnded": stored((report) => {
      fleet.mail.turnEnded(id, report);
      if (report.delivery) fleet.apply(id, { type: "messageEnded" });
    }),
    "lane.tool": stored(({ turn, key, name, args }) => runTool(name, args, toolActions(supervisor, id, turn, key))),
    "lane.usage": stored((record) => store.usage.add(id, record)),
    "lane.cannotStart": stored(({ reason }) =>
      fleet.apply(id, { type: "fault", launch: link.launch, fault: { cause: reason, kind: "hopeless" } }),
    ),
  };
}

function toolActions(supervisor: Supervisor, sender: string, turn: string, key: string): ToolActions {
  const { fleet } = supervisor;
  const chain = fleet.mail.chainOf(sender, turn);
  const byName = (name: string) => {
    const { workers } = fleet.manifest;
    const typed = name.trim().toLowerCase();
    return (
      workers.find(({ id }) => id.toLowerCase() === typed) ?? workers.find(({ title }) => title.toLowerCase() === typed)
    );
  };
  return {
    isMain: (name) =>
      !byName(name) && ["main", "main-claw", fleet.manifest.names.main.toLowerCase()].includes(name.toLowerCase()),
    report: (text) => fleet.mail.report(sender, key, chain, text),
    request(name, text, fresh) {
      const worker = enabledWorker(supervisor, byName(name)?.id ?? name);
      if (worker.id === sender) throw badInput("That is you. Do the task yourself.");
      checkFits(fleet, worker, text);
      const message = fleet.mail.post({ kind: "request", sender, recipient: worker.id, text, chain, key, fresh });
      return { message: publicMessage(message), obstacle: waitingOn(fleet, message) };
    },
  };
}
