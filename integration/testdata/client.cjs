// Connects to a server with an official TypeScript SDK, lists its tools, makes some calls, and
// prints what happened as JSON. NODE_PATH must lead to the SDKs.
//
// usage: node client.cjs v1|v2|v2-modern CALLS COMMAND [ARG...]
const [sdk, calls, command, ...args] = process.argv.slice(2);

const { Client } = require(sdk === "v1" ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = require(
  sdk === "v1" ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio",
);

async function main() {
  const options = sdk === "v2-modern" ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new Client({ name: "test", version: "1" }, options);
  const transport = new StdioClientTransport({ command, args, env: process.env });
  // The only place where v1 tells which version was agreed.
  let era;
  transport.setProtocolVersion = (version) => (era = version);
  await client.connect(transport);

  const { tools } = await client.listTools();
  const replies = [];
  for (const call of JSON.parse(calls) ?? []) {
    const result = await client.callTool({ name: call.Tool, arguments: JSON.parse(call.Arguments) });
    replies.push({ text: result.content.map((c) => c.text ?? "").join(""), isError: result.isError });
  }
  console.log(JSON.stringify({ era, tools, replies }));
  await client.close();
}

main();
