// The manifest, and the upkeep of a project.
import type { CommandSpec } from "../command.ts";
import { json, overrides } from "./options.ts";

const forced = { "--force": "delete worktrees and their branches, even with work that has not landed" };
const confirmed = { "-y, --yes": "don't ask", ...json };

export const setUpCommands: CommandSpec[] = [
  {
    name: "config check",
    summary: "validate the manifest",
    options: json,
    example: "config check",
    load: () => import("../commands/config/check.ts"),
  },
  {
    name: "config show",
    summary: "print a worker's agent settings, or chat's, each with its source",
    args: "[worker]",
    options: { ...overrides, ...json },
    example: "config show coder",
    load: () => import("../commands/config/show.ts"),
  },
  {
    name: "config set",
    summary: "change one setting in the manifest, keeping its comments",
    args: "<key> <value>",
    options: json,
    example: "config set agents.defaults.maxTokens 8192",
    load: () => import("../commands/config/set.ts"),
  },
  {
    name: "config import",
    summary: "create or extend the manifest from a PicoClaw, picobot, Grip or pi-clawa config",
    args: "<file>",
    options: json,
    example: "config import ~/.picoclaw/config.json",
    load: () => import("../commands/config/import.ts"),
  },
  {
    name: "config schema",
    summary: "print the manifest's JSON Schema",
    options: json,
    example: "config schema > claw.schema.json",
    load: () => import("../commands/config/schema.ts"),
  },
  {
    name: "worker add",
    summary: "add a worker to the manifest",
    args: "<id>",
    options: {
      "--cwd <folder>": "where it works; by default a new home under baseDir",
      "--title <text>": "the name shown to people",
      "--description <text>": "what it is for, as other lanes see it",
      ...overrides,
      ...json,
    },
    example: "worker add reviewer --profile careful",
    load: () => import("../commands/worker/add.ts"),
  },
  {
    name: "worker remove",
    summary: "take a worker out of the manifest; its folder, queue and conversations are kept",
    args: "<worker>",
    options: { ...forced, ...json },
    example: "worker remove reviewer",
    load: () => import("../commands/worker/remove.ts"),
  },
  {
    name: "wipe",
    summary: "delete the messages and conversations of one worker, or of all; today's spending and memories are kept",
    args: "[worker]",
    options: { "--memories": "with no worker: delete the memories too", ...forced, ...confirmed },
    example: "wipe coder",
    load: () => import("../commands/wipe.ts"),
  },
  {
    name: "clean",
    summary: "remove all that orchestrator made in this project",
    options: { "--full": "required, since nothing is left", ...forced, ...confirmed },
    example: "clean --full",
    load: () => import("../commands/clean.ts"),
  },
  {
    name: "backup",
    summary: "save the database and all conversations as one file, with no keys or logins",
    args: "[file]",
    options: json,
    example: "backup ~/fleet.tar.gz",
    load: () => import("../commands/backup.ts"),
  },
  {
    name: "restore",
    summary: "bring back a backup, or the newest automatic copy of the database",
    args: "[file]",
    options: confirmed,
    example: "restore ~/fleet.tar.gz",
    load: () => import("../commands/restore.ts"),
  },
  {
    name: "service install",
    summary: "add a user unit (systemd, launchd) that runs `up` at boot",
    options: json,
    example: "service install",
    load: () => import("../commands/service/install.ts"),
  },
  {
    name: "service remove",
    summary: "remove that unit",
    options: json,
    example: "service remove",
    load: () => import("../commands/service/remove.ts"),
  },
  {
    name: "doctor",
    summary: "check Node, tmux, the sandbox, the manifest, models and keys, and say how to mend each",
    options: json,
    example: "doctor",
    load: () => import("../commands/doctor.ts"),
  },
  {
    name: "completion",
    summary: "print a completion script for bash, zsh or fish",
    args: "<shell>",
    options: { "--workers": "print the worker ids instead, as the script does to complete them" },
    example: "completion bash >> ~/.bashrc",
    load: () => import("../commands/completion.ts"),
  },
];
