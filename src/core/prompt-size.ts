/** How large a prompt is, without a tokenizer: every provider has its own. Each part is measured once. */
import type { Prompt } from './model.ts';

const sizes = new WeakMap<object, number>();

export function bytesOf(part: object): number {
  const size = sizes.get(part) ?? Buffer.byteLength(JSON.stringify(part));
  sizes.set(part, size);
  return size;
}

export function promptBytes({ system, tools, task, history }: Prompt): number {
  const fixed = Buffer.byteLength(system) + Buffer.byteLength(task) + bytesOf(tools);
  return history.reduce((sum, exchange) => sum + bytesOf(exchange), fixed);
}
