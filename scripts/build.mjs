// Bundles each process into one file, so that it starts with one read and survives an upgrade while it runs.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Keeps a folder's `index.ts` out of a bundle, which loads `<folder>.cjs` when it first needs it. */
const apart = (folder) => ({
  name: `${folder}-apart`,
  setup(bundler) {
    const filter = new RegExp(`/${folder}/index\\.ts$`);
    bundler.onResolve({ filter }, () => ({ path: `./${folder}.cjs`, external: true }));
  },
});

// CommonJS starts about 10 ms sooner than an ES module.
const commonJs = { format: "cjs", supported: { "dynamic-import": false } };
/** For an ES module that holds CommonJS packages. */
const withRequire = {
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
};

const browser = { platform: "browser", target: "es2024", format: "esm", mainFields: undefined, minify: true };

const bundles = {
  "cli.cjs": { entry: "cli/launch.ts", ...commonJs, banner: { js: "#!/usr/bin/env node" } },
  "commands.cjs": {
    entry: "cli/main.ts",
    ...commonJs,
    plugins: [apart("manifest"), apart("engines"), apart("import"), apart("mcp"), apart("watch"), apart("dashboard")],
    // As cli/launch.ts calls it.
    banner: { js: "(function (require, __dirname) {" },
    footer: { js: "})" },
  },
  "engines.cjs": { entry: "engines/index.ts", ...commonJs },
  "manifest.cjs": { entry: "manifest/index.ts", ...commonJs },
  "import.cjs": { entry: "manifest/import/index.ts", ...commonJs },
  "mcp.cjs": { entry: "bridges/mcp/index.ts", ...commonJs },
  "command-lane.cjs": { entry: "engines/command/main.ts", ...commonJs },
  "watch.cjs": {
    entry: "cli/watch/index.ts",
    ...commonJs,
    // pi-tui asks where it is.
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename).href;' },
  },
  "dashboard.cjs": { entry: "dashboard/index.ts", ...commonJs },
  "page.js": { entry: "dashboard/page/main.tsx", ...browser },
  "page.css": { entry: "dashboard/page/styles/index.css", ...browser },
  "supervisor.cjs": { entry: "supervisor/main.ts", ...commonJs },
  "cluster.cjs": { entry: "supervisor/cluster/cluster.ts", ...commonJs },
  "maintenance.cjs": { entry: "maintenance/main.ts", ...commonJs },
  "find-node.cjs": { entry: "system/node.ts", ...commonJs },
  "compile-cache.cjs": { entry: "system/compile-cache.ts", ...commonJs },
  "pi-lane.mjs": { entry: "engines/pi/lane/main.ts", format: "esm" },
  "claude-lane.mjs": { entry: "engines/claude/main.ts", format: "esm", ...withRequire },
  "codex-lane.mjs": { entry: "engines/codex/lane/main.ts", format: "esm", ...withRequire },
  "pi-package.mjs": { entry: "engines/pi/main-agent/package.ts", format: "esm" },
  "web.cjs": { entry: "tools/web/bundle.ts", ...commonJs, external: ["playwright-core"] },
  // linkedom can draw if `canvas` is installed, and does without if not.
  "web-reader.cjs": { entry: "tools/web/reader-thread.ts", ...commonJs, external: ["canvas"] },
  "mcp-launcher.cjs": { entry: "tools/web/mcp-launcher.ts", ...commonJs },
  "discord.mjs": {
    entry: "bridges/discord/main.ts",
    format: "esm",
    // Its build for Node brings a second undici, which would become the whole process's.
    alias: { "@discordjs/rest": join(root, "node_modules/@discordjs/rest/dist/web.mjs") },
    ...withRequire,
  },
  "notify.mjs": { entry: "bridges/notify/main.ts", format: "esm" },
  "worktree.mjs": { entry: "worktree/main.ts", format: "esm" },
  "client.mjs": { entry: "protocol/index.ts", format: "esm" },
};

function put(name, contents) {
  const partial = join(dist, `${name}.${process.pid}`);
  writeFileSync(partial, contents, { mode: name === "cli.cjs" ? 0o755 : 0o644 });
  renameSync(partial, join(dist, name));
}

/** Of every function, not only of those that have run. V8 accepts it only under the flags that it was saved with. */
function bytecodeOf(source) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

async function bundle(name, { entry, ...options }) {
  const { outputFiles } = await build({
    entryPoints: [join(root, "src", entry)],
    bundle: true,
    write: false,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    define: {
      BUILD_VERSION: JSON.stringify(version),
      ...(options.format === "cjs" && { "import.meta.dirname": "__dirname" }),
    },
    ...options,
  });
  const [{ contents, text }] = outputFiles;
  put(name, contents);
  if (name !== "commands.cjs") return;
  // As cli/launch.ts reads it.
  const node = Buffer.from(`${process.version} ${process.arch} ${process.execPath}\n`);
  put("commands.cache", Buffer.concat([contents, node, bytecodeOf(text)]));
}

mkdirSync(dist, { recursive: true });
const results = await Promise.allSettled(Object.entries(bundles).map(([name, options]) => bundle(name, options)));
// esbuild has already printed each error.
if (results.some(({ status }) => status === "rejected")) process.exitCode = 1;
