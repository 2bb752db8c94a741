// The `${NAME}` notation. `$${` is a literal `${`; any other `$` is itself.
export const VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_]*";

const ESCAPE_OR_REFERENCE = new RegExp(String.raw`\$\$\{|\$\{(${VARIABLE_NAME})\}`, "g");

/** False for what a shell would expand but we don't, such as `${NAME:-other}`. */
export const isWellFormedTemplate = (template: string): boolean =>
  !template.replace(ESCAPE_OR_REFERENCE, " ").includes("${");

export const referencesIn = (template: string): string[] =>
  [...template.matchAll(ESCAPE_OR_REFERENCE)].flatMap(([, name]) => name ?? []);

/** Commands can't do without these, whoever else uses them. */
const ORDINARY = /^(HOME|PATH|USER|LOGNAME|SHELL|PWD|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|\w+_HOME|(HTTPS?|NO)_PROXY)$/i;

export const mayBeSecret = (name: string): boolean => !ORDINARY.test(name);

/** The variables in a template that may hold a secret. */
export const secretsIn = (template: string): string[] => referencesIn(template).filter(mayBeSecret);

export const hasReference = (template: string): boolean => referencesIn(template).length > 0;

/** One pass: a variable's own value is never expanded. */
export const substitute = (template: string, lookUp: (name: string) => string): string =>
  template.replace(ESCAPE_OR_REFERENCE, (_, name?: string) => (name === undefined ? "${" : lookUp(name)));
