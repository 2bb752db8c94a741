import { agentSettings } from "./agent-settings.ts";
import { variableNames } from "./environment.ts";
import { PREFIXES, PROFILE_VARIABLES } from "./setting-variables.ts";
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
  if (shape.form === "section") return `${shape.orFlag ? "true, false or " : ""}an object (see below)`;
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
| \`orchestrator init\` | Writes a first manifest. \`--template assistant\` gives a worker with a home, and \`team\` a [team](overnight.md). |
| \`orchestrator config check\` | Lists every error with its line and column, and exits 2. With none, it exits 0 and shows notices and the workers that can't start. |
| \`orchestrator config show [worker]\` | Prints each agent setting of a worker, or of \`chat\`, with its source. |
| \`orchestrator config set KEY VALUE\` | Changes one setting. See [Editing](#editing). |
| \`orchestrator worker add ID\`, \`worker remove ID\` | Add or remove a worker. \`add\` takes \`--cwd\` (from the project root) and the [flags](#flags). |
| \`orchestrator config schema\` | Prints the JSON Schema that \`init\` saves as \`.pi/claw.schema.json\` and names in \`$schema\`. Save it again after an upgrade. |

## How it is read

- It is UTF-8 JSON of at most ${MAX_MEBIBYTES} MiB and ${MAX_NESTING} levels. Comments, trailing commas, a BOM and CRLF are fine.
- A key may be camelCase or snake_case. Names that you choose (profiles, providers, \`env\`) stay as typed.
- \`null\` and \`""\` mean unset.
- An unknown key is an error. So is a key given twice with different values, under any of its names.
- \`~\` is your home folder. Relative paths start at the project root.

## Secrets

In keys, tokens, addresses, headers and the values of \`env\`, \`\${NAME}\` is taken from the environment, else from
\`.pi/claw.env\`. If it is unset or empty, only the workers or services that need it fail. \`$\${\` is a literal \`\${\`.

\`\`\`sh
# .pi/claw.env, which \`init\` keeps out of git
OPENAI_API_KEY=your-key
export TOKEN="quotes keep a # and line breaks"
\`\`\`

Any other kind of line in that file is an error, as is a name given twice with different values.

## Agent settings

The settings under \`agents.defaults\` may also stand in four other places.

### Order

The first that is set wins, and a list replaces the lists below it:

1. a flag
2. the worker
3. its profile
4. the environment: ${PREFIXES.map((prefix) => code(`${prefix}…`)).join(", then ")}
5. \`agents.defaults\`
6. the default in the [reference](#reference)

Daily caps are the exception. Levels 4 and 5 cap the whole fleet, levels 1 to 3 cap one agent, and both caps apply;
\`config show --json\` then gives the fleet's under \`fleet\`. \`"unlimited"\` lifts a limit at any level.

### Profiles

\`\`\`jsonc
{
  "agents": {
    "defaults": { "model": "demo/echo", "maxTokens": 8192 },
    "profiles": { "careful": { "temperature": 0, "maxToolIterations": 20 } }
  },
  "clawas": { "workers": [{ "id": "reviewer", "cwd": ".", "profile": "careful" }] }
}
\`\`\`

An agent has at most one profile: \`--profile\`, else the worker's \`profile\`, else ${PROFILE_VARIABLES.map(code).join(", else ")}.
In a profile, \`0\` for \`maxTokens\` or \`maxToolIterations\` and \`-1\` for \`temperature\` mean unset.

### Flags

\`up\`, \`restart\`, \`chat\`, \`run\`, \`worker add\` and \`config show\` take \`--profile\`, \`--model\`, \`--temperature\`,
\`--max-iterations\`, \`--dry-run\`, and \`--set key=value\` for any other agent setting. A list is written \`a,b\` or \`["a","b"]\`, and \`[]\` is the empty one.

\`\`\`console
$ orchestrator restart reviewer --temperature 0.2 --set modelFallbacks=openai/gpt-4o,demo/echo
$ orchestrator config show reviewer
\`\`\`

### What is in force

While the fleet is up, \`config show\` and \`doctor\` describe it: its manifest, its environment and each lane's flags.
Otherwise they describe the files and your shell.

| \`config show\` adds | In \`--json\` | When |
| --- | --- | --- |
| \`and after its restart …\` | \`next\` | The lane finishes a turn before it takes a change. |
| \`but from this shell …\` | \`shell\` | Your shell's variables would give another value. A \`chat\` or \`run\` from here gets that one. |

Both name the variables and keys in which your shell differs from the fleet, and say when a broken manifest has left the
last good one in force.

### Environment

| Variables given to | Hold for | Until |
| --- | --- | --- |
| \`up\` | The whole fleet, whichever workers are named | The next \`up\`, or \`down\`. A key that the next shell lacks is kept. |
| \`restart\` | The named lanes, over the fleet's | Their next \`restart\`, \`up\` or \`down\` |
| \`chat\`, \`run\` | That command's agents and their subagents | It ends |

Reloads and restarts of the supervisor change none of this. A fleet that \`chat\`, \`run\` or the Pi package starts takes
\`PATH\`, keys and other ordinary variables from that shell, but no agent setting, no profile, and nothing that would override
\`claw.env\`.

Values are written as in flags. These variables are read from the environment alone, not from \`claw.env\`.

${environmentTable()}

## Editing

\`\`\`console
$ orchestrator config set maxTokens 8192                        # a bare agent setting is in agents.defaults
$ orchestrator config set clawas.workers.reviewer.thinking high # a worker by id, or by number from 0
$ orchestrator config set agents.profiles.careful.temperature -1
$ orchestrator config set modelList.0 '{"modelName": "mini", "model": "openai/gpt-4o-mini"}'
$ orchestrator config set maxTokens null                        # removes the key
\`\`\`

- A value is read by the setting's type, as in flags. An object, or a list of objects, is JSON, with a
  Discord id in quotes. Text that starts with a dash goes after \`--\`. The number after a list's last adds an entry.
- A key that the file already has keeps its spelling.
- Layout, line ends, file mode and a symlink are kept. So is every comment, even one inside a removed entry.
- Nothing is written unless the whole result is valid. Edits made at once take turns.
- A secret is never printed back. To keep it out of your shell's history too, set \`'\${NAME}'\` and use \`claw.env\`.

## Models

A \`model\` is the first of these that fits:

1. a \`modelName\` in \`modelList\`: all the entries of that name;
2. the \`model\` of an entry in \`modelList\`: that entry;
3. \`provider/model\`, split at the first slash;
4. a selector, which Pi resolves.

Fallbacks, image models and tiers are named in the same way. \`config check\` and \`doctor\` ask Pi about each selector,
and an edit about each that it adds: one that matches no model is an error. Pi matches loosely, so \`sonnet\`
finds some model with that word in its id. But a selector that is a part of an alias, or one letter away from one, is an
error that names those aliases, unless it is a model's whole id. A worker with \`extensions\` is left to \`doctor\` and \`up\`,
since they may bring models.

A trailing thinking level, as in \`openai/gpt-4o:low\`, applies unless \`thinking\` is set. Other suffixes, such as
\`:free\`, stay in the id. \`demo/echo\` is built in, and needs no key or network.

The key is the entry's \`apiKey\`, else the provider's, else \`<PROVIDER>_API_KEY\` (\`GEMINI_API_KEY\` for \`google\`)
from the worker's \`env\`, the environment or \`claw.env\`, else your Pi login.

With a selector anywhere, or no model at all, Pi picks the provider. Such a lane gets each \`*_API_KEY\` of \`claw.env\` and each
provider's \`apiKey\` as variables, under the worker's own \`env\`. A provider with an \`apiBase\` is left out, so that its
key never goes to another address.

## Reference

${tablesOf("", manifestSettings).join("\n\n")}
`;
