// The worktree program: reads one order from stdin, writes one answer to stdout, and exits.
import { trustedPath } from "../sandbox/programs.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { create, setUp } from "./create.ts";
import type { Answer, JobName, Jobs, Order } from "./jobs.ts";
import { land, startAfresh } from "./land.ts";
import { recover } from "./move.ts";
import { readRecord } from "./records.ts";
import { losses, remove } from "./remove.ts";
import { diff, measure } from "./survey.ts";
import { Worktree } from "./worktree.ts";

type Job<Name extends JobName> = (
  tree: Worktree,
  ...options: Parameters<Jobs[Name]>
) => Promise<ReturnType<Jobs[Name]>>;

const jobs: { [Name in Exclude<JobName, "create">]: Job<Name> } = {
  setUp,
  measure: (tree) => recover(tree).then(() => measure(tree)),
  diff,
  startAfresh,
  land,
  losses,
  remove,
};

/** These would point git at another repository, if `up` was run from a hook. */
const OUTER_GIT = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

const stopping = new AbortController();
const stop = () => stopping.abort(new Failure("It was stopped."));

async function carryOut(order: Order): Promise<unknown> {
  const { id, site, neighbours } = order.owner;
  if (order.stopped) stop();
  for (const name of OUTER_GIT) delete process.env[name];
  process.env.PATH = trustedPath(process.env.PATH, [site.cwd, ...neighbours.writable]);
  if (order.name === "create") return create(order, stopping.signal);
  const record = readRecord(site.root, id);
  if (!record) throw new Failure(`${id} has no worktree yet. \`orchestrator up ${id}\` makes it.`);
  const tree = new Worktree(order, record, stopping.signal);
  if (order.name === "measure" && JSON.stringify(record.owner) !== JSON.stringify(order.owner)) tree.save();
  return jobs[order.name](tree, order.options as never);
}

function answer(said: Answer): void {
  process.stdout.write(JSON.stringify(said), () => process.exit(0));
}

let input = "";
// Whoever asked may have died. A move that has begun is finished all the same.
process.stdout.on("error", () => {});
process.on("SIGTERM", stop);
process.stdin.setEncoding("utf8").on("end", stop);
process.stdin.on("data", (chunk) => {
  input += chunk;
  if (!input.endsWith("\n")) return;
  carryOut(JSON.parse(input)).then(
    (result) => answer({ result }),
    (error) => answer({ error: messageOf(error) }),
  );
});
