/** Makes text safe for a terminal: each control character but newline and tab becomes a visible sign, such as ␛. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being replaced
  return text.replaceAll("\r\n", "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, (control) => {
    const code = control.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** The start of a text, on one line. */
export function excerpt(text: string, length: number): string {
  const line = text
    .trimStart()
    .slice(0, length * 4)
    .replace(/\s+/g, " ")
    .trimEnd();
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed();
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** One word for a POSIX shell, whatever the text holds. */
export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Local time as HH:MM:SS. */
export const clockTime = (time: number): string => new Date(time).toTimeString().slice(0, 8);
