// Starts the conformance suite on Node 20 too. The suite imports fs.globSync, which came with
// Node 22, but does not call it for the server scenarios.
//
// usage: node conformance.mjs SUITE [ARG...]
import { register } from "node:module";

const source = (text) => "data:text/javascript," + encodeURIComponent(text);
const fs = source(`export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;`);
register(source(`export const resolve = (name, context, next) => next(name === "fs" ? ${JSON.stringify(fs)} : name, context);`));

process.argv.splice(1, 1);
await import(process.argv[1]);
