import type { CommandSpec } from "../command.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

export interface Word {
  text: string;
  meaning: string;
}

/** What may follow a command's name. The program itself is the place with the empty path. */
export interface Place {
  path: string;
  /** Subcommands, or the values of an argument that has only a few. */
  words: Word[];
  options: Word[];
  /** The options that take a value. */
  valued: string[];
  /** Worker ids go first, go in every position, or go first as a list with commas. */
  workers: "none" | "first" | "every" | "list";
}

const GLOBAL_OPTIONS = { "-C <folder>": "look for the project there", "--help": "print the usage" };

function place(path: string, words: Word[], own: Record<string, string> = {}, args = ""): Place {
  const options = Object.entries({ ...own, ...GLOBAL_OPTIONS }).flatMap(([flags, meaning]) =>
    flags
      .split(/[ ,]+/)
      .filter((flag) => flag.startsWith("-"))
      .map((text) => ({ text, meaning, valued: flags.includes("<") })),
  );
  const valued = options.filter((option) => option.valued).map(({ text }) => text);
  return { path, words, options, valued, workers: workersIn(args) };
}

function workersIn(args: string): Place["workers"] {
  if (args.startsWith("<workers>")) return "list";
  if (/^.worker\.\.\./.test(args)) return "every";
  return /^.worker/.test(args) ? "first" : "none";
}

/** The command table as the shells' scripts need it. */
export function placesOf(commands: CommandSpec[], groups: Record<string, string>): Place[] {
  const named = [...commands, ...Object.entries(groups).map(([name, summary]) => ({ name, summary }))];
  const below = (prefix: string): Word[] =>
    named
      .filter(({ name }) => name.startsWith(prefix) && !name.includes(" ", prefix.length))
      .map(({ name, summary }) => ({ text: name.slice(prefix.length), meaning: summary }));
  const shells = SHELLS.map((text) => ({ text, meaning: "shell" }));
  return [
    place("", below(""), { "--version": "print the version" }),
    ...Object.keys(groups).map((group) => place(group, below(`${group} `))),
    ...commands.map(({ name, options, args }) => place(name, args === "<shell>" ? shells : [], options, args)),
  ];
}
