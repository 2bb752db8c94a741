import type { CommandSpec } from "../command.ts";
import { json } from "./options.ts";

const tagged = { "--tag <tag>": "only memories with this tag; may be repeated" };

export const memoryCommands: CommandSpec[] = [
  {
    name: "memory add",
    summary: "save a memory; the text - reads stdin",
    args: "<text...>",
    options: { "--tag <tag>": "label it; may be repeated", "--id <id>": "replace this memory's text", ...json },
    example: 'memory add --tag deploy "Staging is rebuilt on Fridays."',
    load: () => import("../commands/memory/add.ts"),
  },
  {
    name: "memory search",
    summary: "print the memories that match best",
    args: "<query...>",
    options: { ...tagged, "-n, --limit <count>": "at most so many; 10 by default", ...json },
    example: "memory search staging rebuild",
    load: async () => ({ run: (await import("../commands/memory/find.ts")).find(10) }),
  },
  {
    name: "memory list",
    summary: "print the memories, newest first",
    options: {
      ...tagged,
      "-n, --limit <count>": "only the newest so many",
      "--deleted": "the deleted ones instead, which can be restored",
      ...json,
    },
    example: "memory list --tag deploy",
    load: async () => ({ run: (await import("../commands/memory/find.ts")).find(Number.MAX_SAFE_INTEGER) }),
  },
  {
    name: "memory forget",
    summary: "delete memories",
    args: "<id...>",
    options: {
      "--purge": "erase their earlier texts and the automatic copies too, so that nothing can be restored",
      ...json,
    },
    example: "memory forget myt2k8f10a7be",
    load: () => import("../commands/memory/forget.ts"),
  },
  {
    name: "memory history",
    summary: "print a memory's earlier texts, also if it was deleted",
    args: "<id>",
    options: json,
    example: "memory history myt2k8f10a7be",
    load: () => import("../commands/memory/history.ts"),
  },
  {
    name: "memory restore",
    summary: "undo a memory's last change or its deletion",
    args: "<id>",
    options: { "--to <version>": "bring back this version of its history instead", ...json },
    example: "memory restore myt2k8f10a7be --to 2",
    load: () => import("../commands/memory/restore.ts"),
  },
  {
    name: "memory sync",
    summary: "exchange memories with knowledge.remote now",
    options: json,
    example: "memory sync",
    load: () => import("../commands/memory/sync.ts"),
  },
];
