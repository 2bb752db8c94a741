import { agentSettings } from "./agent-settings.ts";
import { PREFIXES, variableNames } from "./environment.ts";
import { manifestSettings } from "./settings.ts";
import { allowedBy, type Setting, type Settings, type Shape } from "./shapes.ts";
import { MAX_MEBIBYTES } from "./sources.ts";
import { MAX_NESTING } from "./syntax.ts";

const code = (text: string): string => `\`${text}\``;

function table(header: string[], rows: string[][]): string {
  const lines = [header, header.map(() => "---"), ...rows];
  return lines.map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}

function valuesOf(shape: Shape): string {
  if (shape.form === "section") return "an object (see below)";
  if (shape.form === "list") return `a list, each item ${valuesOf(shape.item)}`;
  if (shape.form === "dictionary") return `an object, each value ${valuesOf(shape.item)}`;
  // A bare pair of dollar signs would be set as mathematics.
  return allowedBy(shape).replace(/\$+\{(NAME\})?/g, code);
}

function rowOf(name: string, setting: Setting): string[] {
  const fixed = setting.default === undefined ? undefined : code(JSON.stringify(setting.default));
  return [
    code(name) + (setting.also ? ` (${setting.also.map(code).join(", ")})` : ""),
    setting.required ? "required" : (fixed ?? setting.otherwise ?? ""),
    valuesOf(setting.shape),
    setting.about,
  ];
}

function tablesWithin(key: string, shape: Shape): string[] {
  if (shape.form === "list") return tablesWithin(`${key}[]`, shape.item);
  if (shape.form === "dictionary") return tablesWithin(`${key}.<name>`, shape.item);
  return shape.form === "section" ? tablesOf(key, shape.settings) : [];
}

/** A section's table, then those of the sections in it. Agent settings are listed once, where they stand alone. */
function tablesOf(key: string, settings: Settings): string[] {
  const shared = new Set<Setting>(settings === agentSettings ? [] : Object.values(agentSettings));
  const own = Object.entries(settings).filter(([, setting]) => !shared.has(setting));
  const rows = own.map(([name, setting]) => rowOf(name, setting));
  return [
    `### ${key ? code(key) : "Top level"}\n\n${table(["Key (also)", "Default", "Value", "Meaning"], rows)}`,
    ...own.flatMap(([name, { shape }]) => tablesWithin(key ? `${key}.${name}` : name, shape)),
  ];
}

function environmentTable(): string {
  const rows = Object.entries(agentSettings).map(([name, setting]) => [
    code(name),
    variableNames("…", name, setting).map(code).join(", "),
  ]);
  return table(["Setting", "Variables"], rows);
}

/** The text of docs/settings.md. */
export const referencePage =
  (): string => `<!-- Written by scripts/settings-page.ts from src/manifest. Edit those, not this. -->

# Settings

The manifest is \`.pi/claw.jsonc\`, and the folder that holds \`.pi\` is the project root.

\`\`\`jsonc
{
  "agents": { "defaults": { "model": "fast" } },
  "modelList": [{ "modelName": "fast", "model": "local/my-model", "apiBase": "http://localhost:8080/v1" }],
  "clawas": { "workers": [{ "id": "coder", "cwd": ".", "thinking": "high" }] }
}
\`\`\`

| Command | Does |
| --- | --- |
| \`orchestrator init\` | Writes a first manifest. \`--template assistant\` or \`team\` gives workers with homes. |
| \`orchestrator config check\` | Lists every error with its line and column, and exits 2. With none, it exits 0 and shows notices and the workers that can't start. |
| \`orchestrator config schema\` | Prints a JSON Schema. Save it, and name it in \`$schema\` for your editor. |

## How it is read

- It is UTF-8 JSON of at most ${MAX_MEBIBYTES} MiB and ${MAX_NESTING} levels. Comments, trailing commas, a BOM and CRLF are fine.
- A key may be camelCase or snake_case. Names that you choose (providers, \`env\`) stay as typed.
- \`null\` and \`""\` mean unset.
- An unknown key is an error. So is a key given twice with different values, under any of its names.
- \`~\` is your home folder. Relative paths start at the project root.

## Secrets

In \`apiKey\`, \`apiBase\` and the values of \`env\`, \`\${NAME}\` is taken from the environment, else from
\`.pi/claw.env\`. If it is unset or empty, only the workers that need it fail. \`$\${\` is a literal \`\${\`.

\`\`\`sh
# .pi/claw.env, which \`init\` keeps out of git
OPENAI_API_KEY=your-key
export TOKEN="quotes keep a # and line breaks"
\`\`\`

Any other kind of line in that file is an error, as is a name given twice with different values.

## Agent settings

The settings under \`agents.defaults\` may also stand on a worker, or in the environment. The first that is set wins:

1. the worker
${PREFIXES.map((prefix, index) => `${index + 2}. ${code(`${prefix}…`)}`).join("\n")}
${PREFIXES.length + 2}. \`agents.defaults\`
${PREFIXES.length + 3}. the default in the table below

${environmentTable()}

These variables are read from the environment alone, not from \`claw.env\`.

## Models

A \`model\` is the first of these that fits:

1. a \`modelName\` in \`modelList\`: all the entries of that name;
2. the \`model\` of an entry in \`modelList\`: that entry;
3. \`provider/model\`, split at the first slash;
4. a selector, which Pi resolves.

A trailing thinking level, as in \`openai/gpt-4o:low\`, applies unless \`thinking\` is set. Other suffixes, such as
\`:free\`, stay in the id. \`demo/echo\` is built in, and needs no key or network.

The key is the entry's \`apiKey\`, else the provider's, else \`<PROVIDER>_API_KEY\` (\`GEMINI_API_KEY\` for \`google\`)
from the worker's \`env\`, the environment or \`claw.env\`, else your Pi login.

With a selector or no model at all, Pi picks the provider. Such a lane gets each \`*_API_KEY\` of \`claw.env\` and each
provider's \`apiKey\` as variables, under the worker's own \`env\`. A provider with an \`apiBase\` is left out, so that its
key never goes to another address.

## Reference

${tablesOf("", manifestSettings).join("\n\n")}
`;
