// Starts Chromium so that its pages can reach the network only through the guarding proxy.
import { closeSync, openSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { Browser, BrowserContext } from "playwright-core";
import type { BrowserSettings } from "../../manifest/web-types.ts";
import { commandEnvironment } from "../../policy/command-environment.ts";
import { makeScratch, removeScratch, withTmpdir } from "../../sandbox/scratch.ts";
import { Failure, messageOf } from "../../system/failure.ts";

const LAUNCH_MS = 60_000;
/** No name resolves in Chromium, so whatever is sent here goes nowhere. */
const NOWHERE = "http://nowhere.invalid";
/** Without this, Chromium goes round a proxy for loopback and link-local addresses. */
const NO_EXCEPTIONS = "<-loopback>";

const ARGUMENTS = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // UDP can't go through the proxy. Chrome and its headless shell each have their own name for this switch.
  ...["--webrtc-ip-handling-policy", "--force-webrtc-ip-handling-policy"].map(
    (name) => `${name}=disable_non_proxied_udp`,
  ),
  "--disable-quic",
  // It would describe each form to Google.
  `--autofill-server-url=${NOWHERE}`,
];

/** Its profile and all its other files are in a scratch folder of the lane's, which goes when it has ended. */
async function launch({ executablePath, headless }: BrowserSettings, laneFolder: string): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  const scratch = makeScratch(laneFolder);
  const held = openSync(scratch, "r");
  const discard = () => {
    closeSync(held);
    void removeScratch(scratch);
  };
  // Chromium makes a socket there, and stops if its path has more than 107 bytes.
  const shortName = process.platform === "linux" && { TMPDIR: `/proc/${process.pid}/fd/${held}` };
  const options = {
    executablePath,
    headless,
    args: ARGUMENTS,
    // What Chromium asks for on its own account, such as updates. Pages have the context's proxy.
    proxy: { server: NOWHERE, bypass: NO_EXCEPTIONS },
    // Chromium refuses to run as root with its sandbox.
    chromiumSandbox: process.getuid?.() !== 0,
    env: { ...commandEnvironment(process.env, { keyVariables: [], keys: [], ownVariables: [] }, true), ...shortName },
    timeout: LAUNCH_MS,
    // Signals are the lane's to handle.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  };
  try {
    const browser = await withTmpdir(
      () => scratch,
      () => chromium.launch(options),
    );
    return browser.once("disconnected", discard);
  } catch (error) {
    discard();
    const lines = stripVTControlCharacters(messageOf(error)).split("\n");
    const cause = lines.find((line) => /FATAL|sandboxing failed/.test(line)) ?? lines[0];
    throw new Failure(`${executablePath} did not start: ${cause}`);
  }
}

export async function openChromium(
  settings: BrowserSettings,
  proxy: string,
  laneFolder: string,
): Promise<BrowserContext> {
  const { headless, timeout, viewportWidth: width, viewportHeight: height } = settings;
  if (!headless && process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Failure("tools.browser.headless is false, but there is no display. The person can set it to true.");
  }
  const browser = await launch(settings, laneFolder);
  try {
    const context = await browser.newContext({
      proxy: { server: proxy, bypass: NO_EXCEPTIONS },
      viewport: { width, height },
      acceptDownloads: false,
      serviceWorkers: "block",
    });
    context.setDefaultTimeout(timeout);
    return context;
  } catch (error) {
    await browser.close();
    throw error;
  }
}
