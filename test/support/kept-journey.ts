/** A scripted run that asks for a path, fails a wrong check, and passes once that is changed. Its commands append, so a repeat shows. */
import { packet, packetOf, plan } from './delegation.ts';
import { accept, call, done, type Play, shell } from './model-server.ts';
import { gate } from './project.ts';

export const keptScript: Record<string, Play> = {
  orchestrator: ({ task }) =>
    task.includes('NEEDED') ? plan(packet('wide', { writes: ['a', 'b'] })) : plan(packet('a'), packet('c')),
  worker: (request) =>
    ({
      a: [accept, shell('echo a >> a'), call('request_paths', { paths: ['b'], reason: 'NEEDED' })],
      c: [accept, shell('echo c >> c'), done()],
      wide: [accept, shell('cat a >> b'), done()],
    })[packetOf(request)] ?? done(),
};

export const keptPhases = (check: string) => [
  { name: 'build', mode: 'delegate', task: '{goal}', max_replans: 0, verify: gate(check, { evidence: true }) },
];
