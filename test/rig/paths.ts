import { join } from "node:path";

export const checkout = join(import.meta.dirname, "..", "..");
export const builtCli = join(checkout, "dist", "cli.cjs");

/** The Node that ran `npm`, which may be too old for lanes. Commands run under it, as a user's do. */
export const userNode = process.env.npm_node_execpath ?? process.execPath;
