import { MEMORY_LIMITS, type Memory, type MemoryVersion, type memoryParams } from "../../protocol/memory-methods.ts";
import { newId } from "../../store/ids.ts";
import { tidyTags, tidyText } from "../../store/memories.ts";
import { badInput, Failure, messageOf } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import type { MemoryActions } from "../../tools/memory.ts";
import { checkErasable, eraseDeleted } from "../erase.ts";
import type { Supervisor } from "../supervisor.ts";
import { PERSON } from "../wording.ts";
import type { Caller } from "./agent.ts";
import { change } from "./change.ts";
import type { Methods } from "./person.ts";

const LISTED = 50;

function checkedText(given: string): string {
  const text = tidyText(given);
  if (text === "") throw badInput("A memory needs some text.");
  const most = MEMORY_LIMITS.textCharacters;
  if (text.length <= most) return text;
  throw badInput(`A memory holds at most ${most} characters, and this has ${text.length}. Shorten or split it.`);
}

function checkedTags(given: string[]): string[] {
  const tags = tidyTags(given);
  const { tags: maxTags, tagCharacters } = MEMORY_LIMITS;
  if (tags.length > maxTags) throw badInput(`Give at most ${maxTags} tags. These are ${tags.length}.`);
  const long = tags.find((tag) => tag.length > tagCharacters);
  if (!long) return tags;
  throw badInput(`A tag holds at most ${tagCharacters} characters, and "${excerpt(long, 80)}" has ${long.length}.`);
}

function noteChange({ store, memory }: Supervisor, detail: string, worker?: string): void {
  store.events.add({ type: "memory", worker, detail });
  memory.syncSoon();
}

function actionsOf(supervisor: Supervisor, worker?: string) {
  const { memories } = supervisor.store;
  function existing(id: string): Memory {
    const memory = memories.get(id);
    if (memory) return memory;
    if (memories.history(id).length === 0)
      throw badInput(`There is no memory ${excerpt(id, 80)}. Search the memory for its id.`);
    throw badInput(`Memory ${id} was deleted. \`orchestrator memory restore\` brings it back.`);
  }
  return {
    saveMemory({ text, tags, id }) {
      const before = id === undefined ? undefined : existing(id);
      const memory = {
        id: id ?? newId(),
        text: checkedText(text),
        tags: tags ? checkedTags(tags) : (before?.tags ?? []),
        author: worker ?? PERSON,
        at: new Date().toISOString(),
      };
      memories.put(memory);
      noteChange(supervisor, `${before ? "updated" : "saved"} ${memory.id}`, worker);
      return memory;
    },
    forgetMemory(id) {
      const memory = existing(id);
      memories.delete(id, worker ?? PERSON);
      noteChange(supervisor, `deleted ${id}`, worker);
      return memory;
    },
    findMemories(query) {
      if (tidyTags(query.tags ?? []).length > MEMORY_LIMITS.tags)
        throw badInput(`Search by at most ${MEMORY_LIMITS.tags} tags.`);
      return memories.find(query);
    },
  } satisfies MemoryActions;
}

export const memoryActions = (supervisor: Supervisor, { id }: Caller): MemoryActions => actionsOf(supervisor, id);

function historyOf({ store }: Supervisor, id: string): [MemoryVersion, ...MemoryVersion[]] {
  const [latest, ...earlier] = store.memories.history(id);
  if (latest) return [latest, ...earlier];
  throw badInput(
    `There is no memory ${excerpt(id, 80)}. \`orchestrator memory list --deleted\` lists the deleted ones.`,
  );
}

/** The user vouches for the text, so it becomes theirs. No limit applies, since a synced text may be over them. */
function restore(supervisor: Supervisor, id: string, version: number | undefined): Memory {
  const earlier = historyOf(supervisor, id).filter(({ state }) => state !== "current");
  const chosen = earlier.find((one) => version === undefined || one.version === version);
  if (!chosen) {
    const kept = earlier.map((one) => one.version).join(", ");
    throw badInput(`Memory ${id} has no earlier version${kept && ` ${version}. It has ${kept}`}.`);
  }
  const memory = { id, text: chosen.text, tags: chosen.tags, author: PERSON, at: new Date().toISOString() };
  supervisor.store.memories.put(memory);
  noteChange(supervisor, `restored version ${chosen.version} of ${id}`);
  return memory;
}

async function purge(supervisor: Supervisor, ids: string[]): Promise<Memory[]> {
  const { memories } = supervisor.store;
  await checkErasable(supervisor);
  const purged = await change(supervisor.fleet, () =>
    ids.map((id) => {
      const [{ text, tags, author, at }] = historyOf(supervisor, id);
      memories.purge(id);
      noteChange(supervisor, `purged ${id}`);
      return { id, text, tags, author, at };
    }),
  );
  await eraseDeleted(supervisor).catch((error) => {
    throw new Failure(`The memory is gone. ${messageOf(error)} The next purge of any memory tries again.`);
  });
  return purged;
}

export function memoryMethods(supervisor: Supervisor): Methods<keyof typeof memoryParams> {
  const { fleet, store } = supervisor;
  const { saveMemory, forgetMemory, findMemories } = actionsOf(supervisor);
  return {
    "memory.add": (memory) => change(fleet, () => saveMemory(memory)),
    "memory.forget"(params) {
      const ids = [...new Set(params.ids)];
      return params.purge ? purge(supervisor, ids) : change(fleet, () => ids.map(forgetMemory));
    },
    "memory.search"({ query, tags, limit = LISTED, deleted }) {
      if (deleted && query?.trim()) throw badInput("Deleted memories can be listed, but not searched.");
      store.db.flush();
      return deleted ? store.memories.deleted({ tags, limit }) : findMemories({ query, tags, limit });
    },
    "memory.history"({ id }) {
      store.db.flush();
      return historyOf(supervisor, id);
    },
    "memory.restore": ({ id, version }) => change(fleet, () => restore(supervisor, id, version)),
    "memory.sync": () => supervisor.memory.sync(),
  };
}
