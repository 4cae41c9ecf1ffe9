// As much of Node as engine.js uses.
declare const Buffer: { alloc(size: number): Uint8Array; from(data: Uint8Array): Uint8Array };
declare const console: { log(...values: unknown[]): void; error(...values: unknown[]): void };
declare const process: { argv: string[]; stdout: { write(data: Uint8Array): boolean } };
declare function require(name: string): unknown;
declare function setImmediate(callback: () => void): void;

declare module "fs" {
  function readFileSync(file: string | number): Uint8Array;
  function readFileSync(file: string, encoding: "utf8"): string;
}
declare module "path" {
  function basename(path: string): string;
  function join(...parts: string[]): string;
}
declare module "vm" {
  function runInThisContext(code: string): unknown;
}
