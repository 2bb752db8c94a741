import { Command, CommanderError } from "commander";
import { packageVersion } from "../system/build.ts";
import { Code, errnoOf, isFailure } from "../system/failure.ts";
import { explainError } from "../system/storage-error.ts";
import type { CommandSpec } from "./command.ts";
import { say } from "./output.ts";
import { commands, groups } from "./table/index.ts";

/** Can't occur in a real argument, so it marks the ones that commander must not read as options. */
const PROSE = "\0";

/** A prompt such as "- fix the tests" starts like an option, but no option has a space in its name. */
const markProse = (arg: string): string => (/^(-(?!-).*|--[^=]*)\s/s.test(arg) ? PROSE + arg : arg);
const unmark = <T>(value: T) => (typeof value === "string" ? value.replace(PROSE, "") : value);

function define(program: Command, spec: CommandSpec): void {
  const [first = "", second] = spec.name.split(" ");
  const parent = second
    ? (program.commands.find((group) => group.name() === first) ??
      program.command(first).description(groups[first] ?? ""))
    : program;
  const command = parent.command(second ?? first).description(spec.summary);
  if (spec.args) command.arguments(spec.args);
  for (const [flags, meaning] of Object.entries(spec.options ?? {})) {
    if (!meaning.endsWith("may be repeated")) command.option(flags, meaning);
    else command.option(flags, meaning, (value, earlier: string[] = []) => [...earlier, unmark(value)]);
  }
  command.addHelpText("after", `\nExample:\n  orchestrator ${spec.example}`).action(async () => {
    const { run } = await spec.load();
    const options = Object.fromEntries(Object.entries(command.opts()).map(([name, value]) => [name, unmark(value)]));
    process.exitCode = await run({
      folder: unmark(program.opts().C) ?? ".",
      args: command.args.map(unmark),
      options: options as never,
    });
  });
}

async function main(): Promise<void> {
  const program = new Command("orchestrator")
    .description("Runs a fleet of AI agents in tmux, and routes prompts to them by name.")
    .version(packageVersion())
    .option("-C <folder>", "look for the project there instead of in the current folder")
    .addHelpText("after", '\nExample:\n  orchestrator up && orchestrator send coder --wait "Hello"')
    .showHelpAfterError("Run it with --help for the usage. Text that looks like an option goes after --.")
    .configureOutput({ outputError: (text) => say(unmark(text).trimEnd()) })
    .exitOverride();
  for (const spec of commands) define(program, spec);
  await program.parseAsync(process.argv.slice(2).map(markProse), { from: "user" });
}

process.on("uncaughtException", (error) => {
  // The reader of a pipe, such as `head`, has seen enough.
  if (errnoOf(error) === "EPIPE") process.exit();
  say(explainError(error));
  process.exit(Code.failed);
});

main().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : Code.badInput;
  } else {
    say(explainError(error));
    process.exitCode = isFailure(error) ? error.code : Code.failed;
  }
});
