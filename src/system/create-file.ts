import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";

/** Makes a file that must not exist yet. If it can't be written whole, none is left to pass for a finished one. */
export function createFile(path: string, text: string): void {
  const file = openSync(path, "wx");
  try {
    writeFileSync(file, text, { flush: true });
  } catch (error) {
    rmSync(path, { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}
