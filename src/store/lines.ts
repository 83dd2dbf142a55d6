import fs from 'node:fs';

const CHUNK_BYTES = 1 << 20;
/** No line that the harness writes comes near this. */
const MAX_LINE_BYTES = 64 << 20;

/**
 * Streams a file's lines as bytes, split on 0x0A only, each with the offset just past it. A line is valid only
 * during the call. Returns false if it gave up on a line past the limit.
 */
export async function readLines(file: string, onLine: (line: Buffer, end: number) => void): Promise<boolean> {
  const handle = await fs.promises.open(file, 'r');
  try {
    let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let held = 0;
    let offset = 0;
    for (;;) {
      if (held === buffer.length) {
        if (held >= MAX_LINE_BYTES) return false;
        buffer = Buffer.concat([buffer], held * 2);
      }
      const { bytesRead } = await handle.read(buffer, held, buffer.length - held, null);
      if (bytesRead === 0) break;
      const filled = buffer.subarray(0, held + bytesRead);
      let start = 0;
      for (let at = filled.indexOf(0x0a, held); at !== -1; at = filled.indexOf(0x0a, start)) {
        onLine(filled.subarray(start, at), offset + at + 1);
        start = at + 1;
      }
      held = filled.copy(buffer, 0, start);
      offset += start;
    }
    if (held > 0) onLine(buffer.subarray(0, held), offset + held);
    return true;
  } finally {
    await handle.close();
  }
}
