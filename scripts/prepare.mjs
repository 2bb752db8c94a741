// Builds all that the package ships. npm runs it before `pack`, and on an install from a folder or from git.
//
// For a global install from git, npm starts a second global install of this same package, and the two then write to
// one folder and fail. npm waits for the second only if the package bundles a dependency: that is why
// package.json lists zod in bundleDependencies.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { installDependencies, root, runOrExit } from "./dependencies.mjs";

installDependencies();
runOrExit(process.execPath, [join(root, "scripts/build.mjs")]);
rmSync(join(root, "dist/types"), { recursive: true, force: true });
runOrExit(join(root, "node_modules/.bin/tsc"), ["--project", "scripts/tsconfig.types.json"]);
