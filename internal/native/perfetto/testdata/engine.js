// Runs Perfetto's trace processor, which was built to be a web worker, under Node.
// Its remote procedure calls come on standard input, and its answers go to standard output.
//
//   node engine.js FOLDER
const fs = require("fs");
const path = require("path");
const vm = require("vm");

/** @typedef {{postMessage(data: Uint8Array): void, onmessage?: (event: {data: Uint8Array}) => void}} Port */

const folder = process.argv[2];

/** Answers the engine's request for its WebAssembly from the folder. */
class FileRequest {
  status = 200;
  response = Buffer.alloc(0);
  /** @param {string} _method @param {string} url */
  open(_method, url) {
    this.response = fs.readFileSync(path.join(folder, path.basename(url)));
  }
  send() {}
}

/** @type {{onmessage?: (event: {data: Port}) => void}} */
const worker = Object.assign(globalThis, {
  self: globalThis, location: { href: "engine" }, importScripts() {}, XMLHttpRequest: FileRequest, onmessage: undefined,
});
console.log = console.error;
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

setImmediate(() => {
  /** @type {Port} */
  const port = { postMessage: (data) => void process.stdout.write(Buffer.from(data)) };
  worker.onmessage?.({ data: port });
  port.onmessage?.({ data: fs.readFileSync(0) });
});
