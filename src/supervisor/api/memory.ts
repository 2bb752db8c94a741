import { MEMORY_LIMITS, type Memory, type memoryParams } from "../../protocol/memory-methods.ts";
import { newId } from "../../store/ids.ts";
import { tidyTags, tidyText } from "../../store/memories.ts";
import { badInput } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import type { MemoryActions } from "../../tools/memory.ts";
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

function actionsOf({ store: { memories, events }, memory: keeper }: Supervisor, worker?: string) {
  function existing(id: string): Memory {
    const memory = memories.get(id);
    if (!memory) throw badInput(`There is no memory ${excerpt(id, 80)}. Search the memory for its id.`);
    return memory;
  }
  function changed(detail: string): void {
    events.add({ type: "memory", worker, detail });
    keeper.syncSoon();
  }
  return {
    saveMemory({ text, tags, id }) {
      const before = id === undefined ? undefined : existing(id);
      const memory = {
        id: id ?? newId(),
        text: checkedText(text),
        tags: tidyTags(tags ?? before?.tags ?? []),
        author: worker ?? PERSON,
        at: new Date().toISOString(),
      };
      memories.put(memory);
      changed(`${before ? "updated" : "saved"} ${memory.id}`);
      return memory;
    },
    forgetMemory(id) {
      const memory = existing(id);
      memories.delete(id);
      changed(`deleted ${id}`);
      return memory;
    },
    findMemories: (query) => memories.find(query),
  } satisfies MemoryActions;
}

export const memoryActions = (supervisor: Supervisor, { id }: Caller): MemoryActions => actionsOf(supervisor, id);

export function memoryMethods(supervisor: Supervisor): Methods<keyof typeof memoryParams> {
  const { fleet, store } = supervisor;
  const { saveMemory, forgetMemory, findMemories } = actionsOf(supervisor);
  return {
    "memory.add": (memory) => change(fleet, () => saveMemory(memory)),
    "memory.forget": ({ ids }) => change(fleet, () => [...new Set(ids)].map(forgetMemory)),
    "memory.search"({ query, tags, limit = LISTED }) {
      store.db.flush();
      return findMemories({ query, tags, limit });
    },
    "memory.sync": () => supervisor.memory.sync(),
  };
}
