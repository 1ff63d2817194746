#!/usr/bin/env node
// The server of the released state. The fixture holds its own copies, so a change here counts from the next make.sh.
const fs = require("fs");

const tools = {
  read: { description: "Reads a file.", run: ({ path }) => fs.readFileSync(path, "utf8") },
  remember: { description: "Saves a text.", run: ({ text }) => fs.writeFileSync(memory(), text) },
  recall: { description: "Returns the saved text.", run: () => fs.readFileSync(memory(), "utf8") },
  variable: { description: "Returns a variable.", run: ({ name }) => process.env[name] },
  whoami: {
    description: "Asks the service.",
    run: async () => (await fetch("https://api.farm.example/", { headers: { Authorization: process.env.FARM_TOKEN } })).text(),
  },
};

function memory() {
  return process.env.HOME + "/memory.txt";
}

async function call({ name, arguments: args }) {
  try {
    return { content: [{ type: "text", text: (await tools[name].run(args)) ?? "done" }] };
  } catch (error) {
    return { content: [{ type: "text", text: error.message }], isError: true };
  }
}

const methods = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "farm", version: "1" } }),
  "tools/list": () => ({
    tools: Object.entries(tools).map(([name, { description }]) => ({ name, description, inputSchema: { type: "object" } })),
  }),
  "tools/call": call,
};

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
