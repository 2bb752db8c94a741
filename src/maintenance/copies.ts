// The folder of automatic copies. Nothing here opens a database, so any Node can run it.
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { localDay, localIso } from "../system/calendar.ts";
import { COPIES } from "../system/state-files.ts";

const KEPT_DAYS = 3;
const NAME = /^(\d+)-((\d{4}-\d\d-\d\d)T[\d-]{8})(-before-upgrade)?\.db$/;

export interface Copy {
  path: string;
  /** Orders the copies, whatever the clock has done. */
  number: number;
  day: string;
  beforeUpgrade: boolean;
}

/** The local time, fit for a file's name. */
export const timeInName = (): string => localIso(new Date()).replaceAll(":", "-");

export function makeCopiesFolder(stateFolder: string): string {
  const folder = join(stateFolder, COPIES);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Newest first. */
export function listCopies(stateFolder: string): Copy[] {
  const folder = join(stateFolder, COPIES);
  const copies = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name): Copy[] => {
    const [, number, , day, upgrade] = NAME.exec(name) ?? [];
    return day ? [{ path: join(folder, name), number: Number(number), day, beforeUpgrade: upgrade !== undefined }] : [];
  });
  return copies.sort((a, b) => b.number - a.number);
}

export const hasCopyOfToday = (stateFolder: string): boolean =>
  listCopies(stateFolder).some(({ day }) => day === localDay(new Date()));

export function nextCopyPath(stateFolder: string, beforeUpgrade: boolean): string {
  const number = (listCopies(stateFolder)[0]?.number ?? 0) + 1;
  return join(stateFolder, COPIES, `${number}-${timeInName()}${beforeUpgrade ? "-before-upgrade" : ""}.db`);
}

/** Keeps the last copy of each of the latest days, and the last from before an upgrade. */
export function pruneCopies(stateFolder: string): void {
  const copies = listCopies(stateFolder);
  const regular = copies.filter(({ beforeUpgrade }) => !beforeUpgrade);
  const lastOfDay = regular.filter((copy) => regular.find(({ day }) => day === copy.day) === copy);
  const kept = [...lastOfDay.slice(0, KEPT_DAYS), copies.find(({ beforeUpgrade }) => beforeUpgrade)];
  for (const copy of copies) if (!kept.includes(copy)) rmSync(copy.path, { force: true });
}
