import fc from "fast-check";
import { expect, test } from "vitest";
import { accessTo, isWithin, permits, refusalOf } from "../../src/policy/paths.ts";
import { seatbeltProfile } from "../../src/sandbox/seatbelt.ts";

const SETTINGS = { seed: 1, numRuns: 1000 };

const paths = fc.array(fc.constantFrom("a", "ab", "b"), { maxLength: 3 }).map((names) => `/${names.join("/")}`);
const grants = fc.record({ path: paths, access: fc.constantFrom("read", "write") });
const guards = fc.record({ path: paths, most: fc.constantFrom("none", "read"), kind: fc.constant("blocked") });
const ruleSets = fc.record({ grants: fc.array(grants, { maxLength: 4 }), guards: fc.array(guards, { maxLength: 3 }) });

test("paths are compared by whole names", () => {
  expect(["/a/b", "/a/b/c", "/a/bc", "/a", "/"].map((path) => isWithin(path, "/a/b"))).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
  expect(isWithin("/a", "/")).toBe(true);
});

test.each([
  ["/work/file", "write", undefined],
  ["/work-two/file", "none", "outside"],
  ["/usr/bin/cc", "read", "outside"],
  ["/work/.git/hooks/pre-commit", "read", "runsOutside"],
  ["/work/.pi/claw.jsonc", "none", "secret"],
  ["/work/.pi/skills/one", "read", "outside"],
  ["/work/.pi/skills/private/one", "none", "blocked"],
  ["/tmp/file", "none", "outside"],
])("%s gets %s", (path, access, limit) => {
  const rules = {
    grants: [
      { path: "/work", access: "write" },
      { path: "/usr", access: "read" },
      { path: "/work/.pi/skills", access: "read", exempt: true },
      { path: "/tmp", access: "write", standIn: true },
    ],
    guards: [
      { path: "/work/.git/hooks", most: "read", kind: "runsOutside" },
      { path: "/work/.pi/skills/private", most: "none", kind: "blocked" },
      { path: "/work/.pi", most: "none", kind: "secret" },
    ],
  };
  expect(accessTo(rules, path)).toEqual({ access, limit });
});

test("access needs a grant that gives it and no guard that takes it, in any order", () => {
  const property = fc.property(ruleSets, paths, fc.constantFrom("read", "write"), (rules, path, wanted) => {
    const granted = rules.grants.some((grant) => isWithin(path, grant.path) && permits(grant.access, wanted));
    const guarded = rules.guards.some((guard) => isWithin(path, guard.path) && !permits(guard.most, wanted));
    const reversed = { grants: rules.grants.toReversed(), guards: rules.guards.toReversed() };
    for (const each of [rules, reversed])
      expect(permits(accessTo(each, path).access, wanted)).toBe(granted && !guarded);
  });
  fc.assert(property, SETTINGS);
});

test.each([
  ["outside", "read", /allowPaths or allowReadOutsideWorkspace/],
  ["outside", "write", /allowPaths, or with restrictToWorkspace/],
  ["blocked", "read", /blockPaths/],
  ["secret", "read", /restrictToWorkspace/],
  ["runsOutside", "write", /restrictToWorkspace/],
])("a refusal for being %s, to %s, names the path and the setting", (limit, wanted, setting) => {
  const refusal = refusalOf("/the/file", wanted, { access: "none", limit });
  expect(refusal).toContain(`Refused to ${wanted} /the/file`);
  expect(refusal).toMatch(setting);
});

test("the macOS profile, in which the last match decides, gives what the rules give", () => {
  const property = fc.property(ruleSets, paths, (rules, path) => {
    const lines = [
      ...seatbeltProfile(rules).matchAll(/^\((allow|deny) file-(read|write)\*[^(]* \(subpath "([^"]*)"\)\)$/gm),
    ];
    for (const wanted of ["read", "write"]) {
      const last = lines.findLast(([, , operation, folder]) => operation === wanted && isWithin(path, folder));
      expect(last?.[1] === "allow").toBe(permits(accessTo(rules, path).access, wanted));
    }
  });
  fc.assert(property, SETTINGS);
});

test("the macOS profile denies by default, quotes paths, and pins the folders above a guard", () => {
  const profile = seatbeltProfile({
    grants: [{ path: '/a") (allow default\\', access: "write" }],
    guards: [{ path: "/work/.git/hooks", most: "read", kind: "runsOutside" }],
  });
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(profile).toContain('(subpath "/a\\") (allow default\\\\")');
  expect(profile).toContain('(deny file-write-unlink (literal "/work/.git"))');
});
