import type { Confinement } from "../../sandbox/confinement.ts";

/** The workspace's own documents as one section of the system prompt. Read again for each turn. */
export const workspaceSection = (_confinement: Confinement, _root: string): string => "";
