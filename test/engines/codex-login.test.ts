// A ChatGPT login, against stand-ins for OpenAI's hosts behind a proxy, with a certificate of the test's own.
import { lstatSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, sharedFleet } from "../fleet/helpers.ts";
import { onHost } from "../safety/helpers.ts";
import { recordingProxy } from "./codex-helpers.ts";

const ACCOUNT = "account-1";
const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
const token = (name: string) => {
  const auth = { chatgpt_account_id: ACCOUNT, chatgpt_user_id: "user-1", chatgpt_plan_type: "pro" };
  return `${encoded({ alg: "none" })}.${encoded({ name, exp: 4e9, "https://api.openai.com/auth": auth })}.x`;
};
const tokens = (name: string) => ({ id_token: token(name), access_token: token(name), refresh_token: name });

const regional = { workspace_backend_origin: "https://us.chatgpt.com", account_routing_override: "us" };
const answers = {
  "/oauth/token": tokens("second"),
  "/backend-api/wham/accounts/check": { accounts: [{ id: ACCOUNT, structure: "workspace", ...regional }] },
};
const seen: string[] = [];
const openai = createServer((incoming, response) => {
  const { url = "", method, headers } = incoming;
  seen.push(`${headers.host}${url}`);
  if (url !== "/backend-api/codex/responses") {
    return void response.writeHead(answers[url] ? 200 : 404).end(JSON.stringify(answers[url] ?? {}));
  }
  const onward = request(`${fleet.server.apiBase}/responses`, { method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
  );
  incoming.pipe(onward);
});
const proxy = await recordingProxy((socket) => {
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  openai.emit("connection", socket);
});

const fleet = await sharedFleet({
  agents: { defaults: { model: undefined } },
  workers: [{ id: "coder", engine: "codex", maxTokens: 900 }],
});
const newKey = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
await onHost(
  fleet,
  `${newKey} -subj /CN=ca -keyout ca.key -out ca.pem
  ${newKey} -subj /CN=host -keyout host.key -out host.pem -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=DNS:chatgpt.com,DNS:us.chatgpt.com,DNS:auth.openai.com`,
  fleet.home,
);
const [ca, key, cert] = ["ca.pem", "host.key", "host.pem"].map((name) => join(fleet.home, name));
openai.setSecureContext({ key: readFileSync(key), cert: readFileSync(cert) });
Object.assign(fleet.env, { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: ca, CODEX_CA_CERTIFICATE: ca });

test("with no login, up and doctor give the command that mends it", async () => {
  const [up, doctor] = await Promise.all([fleet.run(["up"]), fleet.run(["doctor"])]);
  for (const said of [up.stderr, doctor.stdout]) expect(said).toContain("Codex is not logged in. Run `codex login");
  expect([up.code, doctor.code]).toEqual([1, 1]);
});

test("a ChatGPT login goes to its workspace's region, and is refreshed in the person's own file", async () => {
  const stored = { tokens: { ...tokens("first"), account_id: ACCOUNT }, last_refresh: new Date().toISOString() };
  const login = fleet.write(join(fleet.home, ".codex/auth.json"), JSON.stringify({ auth_mode: "chatgpt", ...stored }));
  fleet.server.script = ({ key }) => (key === token("second") ? "welcome" : { status: 401 });
  expect((await fleet.run(["up"])).stderr).toContain(
    "can only cut a response that runs past maxTokens with a ChatGPT login",
  );
  expect(await ask(fleet, "coder", "Hello")).toMatchObject({ state: "done", reply: "welcome" });

  const { headers, body } = fleet.server.requests.at(-1) ?? {};
  expect(headers).toMatchObject({
    host: "us.chatgpt.com",
    "chatgpt-account-id": ACCOUNT,
    "x-openai-account-routing-override": "us",
  });
  expect(body).not.toHaveProperty("max_output_tokens");
  expect(JSON.parse(readFileSync(login, "utf8")).tokens.refresh_token).toBe("second");
  const own = join(fleet.root, ".pi/clawas/lanes/coder/sessions/agent/codex/auth.json");
  expect(lstatSync(own).isSymbolicLink()).toBe(true);
  expect((await fleet.status()).uncounted).toMatchObject([{ why: "plan" }]);
  await fleet.untilScreen("coder", "welcome");
  expect(seen.filter((url) => /analytics|metrics|otlp/.test(url))).toEqual([]);
});
