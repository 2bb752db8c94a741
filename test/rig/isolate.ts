// Vitest runs this before each test file. Code under test, and each program that a test starts, then sees no key,
// proxy, editor or file of settings that belongs to whoever runs the tests.
import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { neutralEnv } from "./environment.ts";

const KEPT = /^(VITEST.*|NODE_ENV|npm_node_execpath)$/;

const home = join(realpathSync("/tmp"), `orc-home-${randomUUID()}`);
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
Object.assign(process.env, neutralEnv, { HOME: home });
process.umask(0o022);

beforeAll(() => void mkdirSync(home, { recursive: true }));
afterAll(() => rmSync(home, { recursive: true, force: true }));
