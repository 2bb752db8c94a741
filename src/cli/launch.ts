// The `orchestrator` program. It runs main.ts's bundle from the bytecode that the build made of it, which saves every
// command a sixth of its time. Node 20 has no compile cache of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

const filename = join(import.meta.dirname, "commands.cjs");
const source = readFileSync(filename);
const cache = readFileSync(join(import.meta.dirname, "commands.cache"));
// V8 checks only the source's length, and crashes on the bytecode of another release of the same Node. So the cache
// starts with a copy of the source, and says which Node made it.
const origin = Buffer.concat([source, Buffer.from(`${process.version} ${process.arch} ${process.execPath}\n`)]);
const cachedData = origin.equals(cache.subarray(0, origin.length)) ? cache.subarray(origin.length) : undefined;
new Script(source.toString(), { filename, cachedData }).runInThisContext()(require, import.meta.dirname);
