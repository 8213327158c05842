// A real OpenID Connect provider on loopback. The arguments are the npm prefix, and a JSON file with the port, the
// client and the accounts. That file is read at each sign-in, so a test can change an account.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [prefix, file] = process.argv.slice(2);
const { default: Provider } = await import(createRequire(`${prefix}/`).resolve("oidc-provider"));
const read = () => JSON.parse(readFileSync(file, "utf8"));
const { port, client } = read();

const provider = new Provider(`http://localhost:${port}`, {
  clients: [client],
  claims: { profile: ["preferred_username"], email: ["email", "email_verified"], groups: ["groups"] },
  cookies: { keys: ["only for tests"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } }, // those pages load a font from the internet
  renderError: (context, error) => { context.body = error; },
  findAccount: (context, sub) => ({ accountId: sub, claims: () => ({ sub, ...read().accounts[sub] }) }),
});

const FORM = `<!DOCTYPE html><title>Provider</title><form method="post"><label>Account <input name="account"></label>
  <button>Allow</button> <button name="deny" value="yes">Deny</button></form>`;

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(FORM);
  const form = new URLSearchParams(await text(request));
  if (form.has("deny")) {
    return provider.interactionFinished(request, response, { error: "access_denied", error_description: "Not today" });
  }
  const accountId = form.get("account");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const answer = provider.callback();
createServer((request, response) => {
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  return interact(request, response).catch((error) => response.writeHead(400).end(String(error)));
}).listen(port, "127.0.0.1");
