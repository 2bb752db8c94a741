// Who may touch which path. File tools and both sandboxes all decide from these rules. Every path here is a real one.

export type Access = "none" | "read" | "write";

/** Opens a folder or file, and all below it. */
export interface Grant {
  path: string;
  access: "read" | "write";
  /** Where it is on the host, if the agent sees it somewhere else. */
  source?: string;
  /** No guard above it applies, only one on the path itself or below. */
  exempt?: boolean;
  /** A private stand-in for a folder of the host, such as `/tmp`. It does not open what the host has there. */
  standIn?: boolean;
}

/** Takes access away again, whatever grants it. */
export interface Guard {
  path: string;
  most: "none" | "read";
  kind: "blocked" | "secret" | "runsOutside";
}

export interface PathRules {
  grants: Grant[];
  guards: Guard[];
}

export interface Verdict {
  access: Access;
  /** What keeps it from `write`. */
  limit: Guard["kind"] | "outside" | undefined;
}

const RANK = { none: 0, read: 1, write: 2 };

export const permits = (access: Access, wanted: Access): boolean => RANK[access] >= RANK[wanted];

/** By whole segments, so `/a/bc` is not within `/a/b`. A path is within itself. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

/** The widest grant decides, less the strictest guard. Stand-ins open nothing of the host, so they don't count. */
export function accessTo({ grants, guards }: PathRules, path: string): Verdict {
  const over = guards.filter((guard) => isWithin(path, guard.path)).toSorted((a, b) => RANK[a.most] - RANK[b.most]);
  const limited = (grant: Grant): Verdict => {
    const guard = over.find((candidate) => !grant.exempt || isWithin(candidate.path, grant.path));
    if (guard && !permits(guard.most, grant.access)) return { access: guard.most, limit: guard.kind };
    return { access: grant.access, limit: grant.access === "write" ? undefined : (guard?.kind ?? "outside") };
  };
  const verdicts = grants.filter((grant) => !grant.standIn && isWithin(path, grant.path)).map(limited);
  const [widest] = verdicts.toSorted((a, b) => RANK[b.access] - RANK[a.access]);
  return widest ?? { access: "none", limit: over[0]?.most === "none" ? over[0].kind : "outside" };
}

/** What the model and the timeline are told: what was refused, and which setting would allow it. */
export function refusalOf(path: string, wanted: "read" | "write", { limit }: Verdict): string {
  const unrestricted = "Only restrictToWorkspace: false, with no blockPaths, would allow it.";
  const reasons = {
    outside: `it is outside the workspace. The person can allow it with allowPaths${
      wanted === "read" ? " or allowReadOutsideWorkspace" : ""
    }, or with restrictToWorkspace: false.`,
    blocked: "blockPaths covers it. The person can allow it by taking it out of blockPaths.",
    secret: `it holds keys, or the fleet's own settings and state. ${unrestricted}`,
    runsOutside: `what is there is later run outside the sandbox, so it is read-only. ${unrestricted}`,
  };
  return `Refused to ${wanted} ${path}: ${reasons[limit ?? "outside"]}`;
}
