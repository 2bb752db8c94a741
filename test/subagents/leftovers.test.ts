// What ended work leaves in the state folder is bounded.
import { chmodSync, readdirSync, truncateSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { MAX_ENDED_FOLDERS } from "../../src/supervisor/lanes/ended-folders.ts";
import { ended, occupy } from "../fleet/helpers.ts";
import { poll, startFleet } from "../rig/index.ts";
import { exists, use } from "../safety/helpers.ts";

const LANES = ".pi/clawas/lanes";

test("only the latest ended subagents keep their transcripts, and none its temporary files", async () => {
  const fleet = await startFleet({ workers: [{ id: "lead", autostart: false }] });
  await fleet.ok("down");
  const store = openStore(join(fleet.root, ".pi/clawas/state.db"));
  const earlier = Array.from({ length: MAX_ENDED_FOLDERS + 1 }, (_, index) => `run.${String(index).padStart(7, "0")}`);
  store.db.write(() => {
    for (const [index, recipient] of earlier.entries()) {
      const { id } = store.messages.add({ kind: "task", sender: "human", recipient, text: "old" }, "queued");
      store.db.run("UPDATE messages SET state = 'done', endedAt = ? WHERE id = ?", index, id);
    }
  });
  store.db.flush();
  store.db.close();
  // The last is a worker that has left the manifest, with a name like a subagent's.
  for (const id of [...earlier, "api.backend"]) fleet.write(`${LANES}/${id}/sessions/2020-01-01.jsonl`, "{}\n");
  fleet.write(`${LANES}/${earlier[1]}/notes.md`, "mine");
  chmodSync(dirname(fleet.write(`${LANES}/${earlier[2]}/private/home/module/file`, "")), 0o500);

  await fleet.ok("up");
  await use(fleet, "lead", { name: "spawn_subagent", args: { task: "Say something" } });
  await poll(
    () => "the oldest folder to go",
    () => !exists(fleet, `${LANES}/${earlier[0]}`),
  );
  const within = (id) => readdirSync(join(fleet.root, LANES, id));
  expect([earlier[1], earlier[2], "api.backend"].map(within)).toEqual([["notes.md"], ["sessions"], ["sessions"]]);
  // The subagent starts one of its own, which ends first and may be what set off that pruning.
  const latest = within(".").filter((id) => id.startsWith("lead."));
  await poll(
    () => "the temporary files to go",
    () => latest.every((id) => !within(id).includes("private")),
  );
  expect(latest.map((id) => within(id).includes("sessions"))).toEqual([true, true]);
});

test("the oldest attachments of ended messages go, an open message keeps its own, and retry says so", async () => {
  const fleet = await startFleet({ workers: ["a"] });
  const turn = await occupy(fleet, "a");
  const folder = join(fleet.root, LANES, "a/attachments");
  const ids = {};
  const copies = {};
  for (const [index, name] of ["open", "old", "recent"].entries()) {
    const files = [fleet.write(`${name}.bin`, name)];
    ids[name] = (await fleet.client.call("send", { to: ["a"], text: name, files })).messages[0].id;
    copies[name] = join(
      folder,
      readdirSync(folder).find((id) => exists(fleet, join(folder, id, `${name}.bin`))),
      `${name}.bin`,
    );
    // It takes no room on the disk, and was sent long ago.
    truncateSync(copies[name], 150 * 1024 * 1024);
    utimesSync(dirname(copies[name]), index + 1, index + 1);
    if (name !== "open") await fleet.client.call("cancel", { id: ids[name] });
  }

  await fleet.ok("up");
  await poll(
    () => "the old attachment to go",
    () => !exists(fleet, copies.old),
  );
  expect([exists(fleet, copies.open), exists(fleet, copies.recent)]).toEqual([true, true]);
  expect(await fleet.run(["retry", ids.old])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("its attachment old.bin is no longer kept"),
  });
  await fleet.ok("retry", ids.recent);
  turn.release();
  for (const name of ["open", "recent"]) expect(await ended(fleet, ids[name])).toMatchObject({ state: "done" });
});
