// What keeps the settings of the machine and of its user out of the tests.
import type { Env } from "./command.ts";

/** The environment that the tests were started with. Only for reaching what the machine has, such as npm's registry. */
export const startEnv: Env = { ...process.env };

/** The base of every environment in a test. These would otherwise come from /etc, or from the user's account. */
export const neutralEnv: Env = {
  PATH: process.env.PATH,
  LANG: "C.UTF-8",
  TZ: "UTC",
  SHELL: "/bin/sh",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
};
