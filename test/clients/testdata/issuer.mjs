// An OpenID Connect issuer that is not ours: npm's oidc-provider, with its own pages for login and consent.
// Arguments: the directory in which that is installed, the redirect URI, and the client's secret.
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [installed, redirectURI, secret] = process.argv.slice(2);
const { default: Provider } = await import(createRequire(`${installed}/`).resolve("oidc-provider"));

// Any login and password will do. Whoever is not named here is in the group "staff".
const groups = { cy: ["sre"], root: ["ops"], guest: [] };

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const address = `127.0.0.1:${server.address().port}`;
const provider = new Provider(`http://${address}`, {
  clients: [{ client_id: "support", client_secret: secret, redirect_uris: [redirectURI] }],
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  findAccount: (_, login) => ({
    accountId: login,
    claims: () => ({ sub: login, email: `${login}@example.com`, email_verified: true, groups: groups[login] ?? ["staff"] }),
  }),
});
server.on("request", provider.callback());
console.error(JSON.stringify({ msg: "serving", api: address }));
