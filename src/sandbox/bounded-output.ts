/** Keeps the head and tail of a stream in a fixed amount of memory. */
export interface BoundedOutput {
  add(chunk: Buffer): void;
  read(): string;
}

export function boundOutput(maxBytes: number): BoundedOutput {
  const headSize = Math.floor(maxBytes / 2);
  const tailSize = maxBytes - headSize;
  const head: Buffer[] = [];
  // Twice the tail, so that old bytes are shifted out once per tail and not once per chunk.
  const recent = Buffer.allocUnsafe(2 * tailSize);
  let used = 0;
  let total = 0;
  return {
    add(chunk: Buffer): void {
      const room = Math.max(0, headSize - total);
      total += chunk.length;
      if (room > 0) head.push(Buffer.from(chunk.subarray(0, room)));
      const rest = chunk.subarray(Math.max(room, chunk.length - tailSize));
      if (used + rest.length > recent.length) used = recent.copy(recent, 0, used - tailSize, used);
      used += rest.copy(recent, used);
    },
    read(): string {
      const tail = recent.subarray(Math.max(0, used - tailSize), used);
      if (total <= maxBytes) return Buffer.concat([...head, tail]).toString();
      // Half a secret escapes redaction, so a cut takes the whole word with it where the word is short.
      const start = Buffer.concat(head)
        .toString()
        .replace(/(?<=\s)\S{1,200}$|\uFFFD$/, '');
      const end = tail.toString().replace(/^\S{1,200}(?=\s)|^\uFFFD{1,3}/, '');
      const dropped = Math.max(total - maxBytes, total - Buffer.byteLength(start + end));
      return `${start}\n[clipped: ${dropped} of ${total} bytes left out here]\n${end}`;
    },
  };
}
