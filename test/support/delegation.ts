/** Scripted plans and workers for a delegated phase. */
import { accept, call, done, type Play, type SeenRequest, shell } from './model-server.ts';
import { makeProject, type TestProject } from './project.ts';

export const packet = (id: string, fields: object = {}) => ({
  id,
  task: `TASK-${id}`,
  acceptance: [`ACCEPT-${id}`],
  writes: [id],
  ...fields,
});

export const plan = (...packets: object[]) => call('submit_packets', { packets });

/** One reply per orchestrator request. The last repeats. */
export const plans =
  (...replies: Play[]): Play =>
  ({ nth }) =>
    replies[nth] ?? replies.at(-1) ?? {};

export const packetOf = ({ task }: SeenRequest) => /Your packet: (\S+)/.exec(task)?.[1] ?? '';

/** Each worker runs its command, or else writes the file named after its packet. */
export const workers =
  (commands: Record<string, string> = {}): Play =>
  (request) => {
    const id = packetOf(request);
    return [accept, shell(commands[id] ?? `echo ${id} > ${id}`), done(`REPORT-${id}`)];
  };

export const delegating = (model: { url: string }, fields: object = {}, files: Record<string, string | object> = {}) =>
  makeProject(model, [{ name: 'build', mode: 'delegate', task: '{goal}', ...fields }], files);

export const stopOf = (project: TestProject) => project.events('phase_done').at(-1).halt?.stop;
export const started = (project: TestProject) => project.events('packet_start').map((event) => event.packet);
export const present = (project: TestProject, ...names: string[]) =>
  names.filter((name) => project.has(`workspace/${name}`));
