import { openSync } from 'node:fs';
import { listFolder, readSetting } from './host-paths.ts';

const CLOSE_ON_EXEC = 0o2000000;

let covers: Map<number, number> | undefined;

/**
 * The `stdio` of a child with this many pipes. On Linux, a file or socket that the harness inherited would pass on
 * into the sandbox, so `/dev/null` takes its place.
 */
export function listDescriptors(pipes: number): ('pipe' | 'ignore' | number)[] {
  covers ??= new Map(listInherited().map((descriptor) => [descriptor, openSync('/dev/null', 'r')]));
  const length = Math.max(pipes - 1, ...covers.keys()) + 1;
  return Array.from({ length }, (_, descriptor) =>
    descriptor < pipes ? 'pipe' : (covers?.get(descriptor) ?? 'ignore'),
  );
}

function listInherited(): number[] {
  return listFolder('/proc/self/fdinfo')
    .map(Number)
    .filter((descriptor) => {
      const flags = /^flags:\s*(\d+)/m.exec(readSetting(`/proc/self/fdinfo/${descriptor}`))?.[1];
      return descriptor > 2 && flags !== undefined && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
    });
}
