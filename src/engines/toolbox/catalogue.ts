// How the file and shell tools are offered over MCP. Asking Pi would load it into lanes that may never call one.
import * as z from "zod";
import { BASH_DESCRIPTION } from "./shell.ts";

const path = z.string().describe("Absolute, or relative to the workspace");
const folder = z.string().optional().describe("Where to look. The workspace by default");
const limit = (what: string) => z.number().optional().describe(`At most this many ${what}`);

export const CATALOGUE = {
  read: {
    description: "Read a text file or an image. A long file comes in parts: go on with offset.",
    parameters: z.object({
      path,
      offset: z.number().optional().describe("The first line, from 1"),
      limit: limit("lines"),
    }),
  },
  write: {
    description: "Create a file, with its folders, or replace all of it.",
    parameters: z.object({ path, content: z.string() }),
  },
  edit: {
    description:
      "Replace parts of a file. Each oldText must occur exactly once in the file as it is now, and none may overlap another.",
    parameters: z.object({ path, edits: z.array(z.object({ oldText: z.string(), newText: z.string() })) }),
  },
  ls: {
    description: "List a folder, hidden entries included. The names of folders end in a slash.",
    parameters: z.object({ path: folder, limit: limit("entries") }),
  },
  grep: {
    description: "Find the lines that match a regular expression, in the files that git does not ignore.",
    parameters: z.object({
      pattern: z.string(),
      path: folder,
      glob: z.string().optional().describe("Only files like this, such as *.ts"),
      ignoreCase: z.boolean().optional(),
      literal: z.boolean().optional().describe("The pattern is plain text"),
      context: z.number().optional().describe("Lines to show around each match"),
      limit: limit("matches"),
    }),
  },
  find: {
    description: "Find the files whose names match a glob, such as src/**/*.ts, among those that git does not ignore.",
    parameters: z.object({ pattern: z.string(), path: folder, limit: limit("files") }),
  },
  bash: {
    description: BASH_DESCRIPTION,
    parameters: z.object({ command: z.string(), timeout: z.number().optional().describe("In seconds") }),
  },
};
