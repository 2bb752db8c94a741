import type { Findings } from "./findings.ts";
import { substitute } from "./references.ts";
import { parseSecretsFile } from "./secrets-file.ts";
import type { Environment } from "./types.ts";

/** The environment, with claw.env behind it. An empty value counts as unset. */
export class Variables {
  readonly #env: Environment;
  readonly #file: Map<string, string>;
  readonly #findings: Findings;

  constructor(env: Environment, secrets: string, findings: Findings) {
    this.#env = env;
    this.#file = parseSecretsFile(secrets, findings);
    this.#findings = findings;
  }

  get(name: string): string | undefined {
    const [inEnvironment, inFile] = [this.#inEnvironment(name), this.#file.get(name)];
    if (inEnvironment && inFile && inEnvironment !== inFile) {
      this.#findings.generalNotice(`${name} from the environment overrides a different value in claw.env`);
    }
    return inEnvironment ?? inFile;
  }

  /** The template with its variables filled in, or the names of those that are unset. */
  expand(template: string): { value: string } | { unset: string[] } {
    const unset = new Set<string>();
    const value = substitute(template, (name) => {
      const found = this.get(name);
      if (found === undefined) unset.add(name);
      return found ?? "";
    });
    return unset.size > 0 ? { unset: [...unset] } : { value };
  }

  /** The `*_API_KEY` variables that a lane would not inherit from the environment. */
  keysOnlyInFile(): [name: string, value: string][] {
    return [...this.#file].filter(
      ([name, value]) => name.endsWith("_API_KEY") && this.get(name) === value && !this.#inEnvironment(name),
    );
  }

  #inEnvironment(name: string): string | undefined {
    return (Object.hasOwn(this.#env, name) && this.#env[name]) || undefined;
  }
}

/** The variables as one worker uses them. What it needs and can't have stops that worker alone. */
export class Needs {
  readonly #variables: Variables;
  readonly #problems = new Set<string>();

  constructor(variables: Variables) {
    this.#variables = variables;
  }

  /** `what` names the setting without a line or index, so that an edit elsewhere leaves the worker as it was. */
  expand(template: string, what: string): string | undefined {
    const result = this.#variables.expand(template);
    if ("value" in result) return result.value;
    for (const name of result.unset) {
      this.refuse(`${what} needs \${${name}}, which is not set. Set it in the environment or in .pi/claw.env.`);
    }
    return undefined;
  }

  refuse(problem: string): void {
    this.#problems.add(problem);
  }

  problem(): string | undefined {
    return [...this.#problems].join(" ") || undefined;
  }
}
