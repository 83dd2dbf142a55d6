import type { JSX } from 'preact';
import type { Packet } from '../../core/plan.ts';
import { sentence } from './format.ts';
import { Block, Text } from './text.tsx';

/** Every field of every packet, as the checks in a plan are commands that will run. */
export function Plan({ packets }: { packets: readonly Packet[] }): JSX.Element {
  return (
    <div class="columns">
      {packets.map(({ id, task, ...rest }) => (
        <article key={id} class="position">
          <h3>
            <Text of={id} />
          </h3>
          <Block text={task} prose most={Infinity} />
          {Object.entries(rest)
            .map(([name, value]) => [name, [value].flat().join('\n')] as const)
            .filter(([, text]) => text !== '')
            .map(([name, text]) => (
              <div key={name} class="said">
                <p class="muted">{sentence(name)}</p>
                <Block text={text} prose={name !== 'checks' && name !== 'writes'} most={Infinity} exact />
              </div>
            ))}
        </article>
      ))}
    </div>
  );
}
