#!/usr/bin/env node
// A server whose one tool says which version it is, and how it was started.
const fs = require("fs");

function report() {
  const words = [require("./package.json").version, ...process.argv.slice(2)];
  try {
    fs.writeFileSync(__dirname + "/written", "");
    words.push("writable");
  } catch {}
  if (fs.existsSync(__dirname + "/binding.gyp")) words.push(require("./build/Release/addon.node"));
  return words.join(" ");
}

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "mock", version: "1" } },
    "tools/list": { tools: [{ name: "report", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: report() }] },
  }[method];
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error: result ? undefined : { code: -32601, message: "no such method" } }));
});
