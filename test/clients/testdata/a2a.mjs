// Calls one method of the official A2A client, and prints each result or event as a line of JSON.
// Arguments: the agent's address, its token, the version of the protocol, the method and its parameters.
import { createRequire } from "node:module";

const require = createRequire(`${process.env.A2A_SDK_DIR}/`);
const sdk = require("@a2a-js/sdk");
const { Client, ClientFactory } = require("@a2a-js/sdk/client");
const { LegacyJsonRpcTransport, parseLegacyAgentCard } = require("@a2a-js/sdk/compat/v0_3/client");

const [address, token, version, method, json] = process.argv.slice(2);
const params = JSON.parse(json);
const options = { serviceParameters: { Authorization: `Bearer ${token}` } };
const print = (value) => console.log(JSON.stringify(value));
const printTask = (task) => print({ task: sdk.Task.toJSON(task) });

async function printEvents(events) {
  for await (const event of events) print(sdk.StreamResponse.toJSON(event));
}

async function connect() {
  if (version === "1.0") return new ClientFactory().createFromUrl(address);
  const card = await (await fetch(`${address}/${sdk.AGENT_CARD_PATH}`)).json();
  return new Client(new LegacyJsonRpcTransport({ endpoint: card.url }), parseLegacyAgentCard(card));
}

const client = await connect();
const methods = {
  card: async () => print({ card: await client.getAgentCard(), version: client.protocolVersion }),
  send: async () => printTask(await client.sendMessage(sdk.SendMessageRequest.fromJSON(params), options)),
  stream: () => printEvents(client.sendMessageStream(sdk.SendMessageRequest.fromJSON(params), options)),
  get: async () => printTask(await client.getTask(sdk.GetTaskRequest.fromJSON(params), options)),
  list: async () => (await client.listTasks(sdk.ListTasksRequest.fromJSON(params), options)).tasks.forEach(printTask),
  cancel: async () => printTask(await client.cancelTask(sdk.CancelTaskRequest.fromJSON(params), options)),
  subscribe: () => printEvents(client.resubscribeTask(sdk.SubscribeToTaskRequest.fromJSON(params), options)),
};
try {
  await methods[method]();
} catch (error) {
  print({ error: `${error.name}: ${error.message}` });
}
