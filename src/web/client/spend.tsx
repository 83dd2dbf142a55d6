/** Spend against the ceiling: over time, by phase and by tier. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { SpendView } from '../../reports/viewer/shapes.ts';
import { cost, dollars, grouped } from '../../reports/wording.ts';
import { compact } from './format.ts';
import { Caution, Empty } from './parts.tsx';
import { Plot } from './plot.tsx';
import { Text } from './text.tsx';

type Unit = 'usd' | 'tokens';
const SHOW: Record<Unit, (amount: number) => string> = {
  usd: dollars,
  tokens: (amount) => grouped(Math.round(amount)),
};

function Meter({ share }: { share: number }): JSX.Element {
  return (
    <span class="meter">
      <i style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}

function Total({ spend, unit, title }: { spend: SpendView; unit: Unit; title: string }): JSX.Element {
  const ceiling = spend.ceiling[unit];
  const share = ceiling ? spend[unit] / ceiling : 0;
  return (
    <section class={share >= 0.9 ? 'card tile tight' : 'card tile'}>
      <h2>{title}</h2>
      <strong>{SHOW[unit](spend[unit])}</strong>
      {ceiling !== null && <Meter share={share} />}
      <p class="muted">
        {ceiling === null
          ? 'The log names no ceiling'
          : `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}% of ${SHOW[unit](ceiling)}`}
      </p>
    </section>
  );
}

function UnknownTotal({ usd }: { usd: number }): JSX.Element {
  return (
    <section class="card tile">
      <h2>Spent</h2>
      <strong>Unknown</strong>
      <p class="muted">{usd > 0 ? `At least ${dollars(usd)}: a model has no price` : 'The model has no price'}</p>
    </section>
  );
}

function Shares({
  title,
  rows,
  unit,
  costUnknown,
}: {
  title: string;
  rows: SpendView['byPhase'];
  unit: Unit;
  costUnknown: boolean;
}): JSX.Element {
  const total = rows.reduce((sum, [, amount]) => sum + amount[unit], 0);
  return (
    <section class="card">
      <h2>{title}</h2>
      {rows.length === 0 && <p class="muted">The log does not say.</p>}
      <table class="shares">
        <tbody>
          {rows.map(([name, amount]) => (
            <tr key={name}>
              <th scope="row">
                <Text of={name} />
              </th>
              <td>
                <Meter share={amount[unit] / total} />
              </td>
              <td class="figure">{cost(amount.usd, costUnknown)}</td>
              <td class="figure muted">{compact(amount.tokens)} tokens</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function Spend({ spend, costUnknown }: { spend: SpendView; costUnknown: boolean }): JSX.Element {
  const [chosen, choose] = useState<Unit | undefined>(undefined);
  const unit = chosen ?? (spend.usd > 0 && !costUnknown ? 'usd' : 'tokens');
  const { read, written, savedUsd } = spend.cache;
  return (
    <>
      {spend.estimated && (
        <Caution text="Part of this is the harness's own estimate: a server reported no usage, or a request was cut off." />
      )}
      <div class="columns">
        {costUnknown ? <UnknownTotal usd={spend.usd} /> : <Total spend={spend} unit="usd" title="Spent" />}
        <Total spend={spend} unit="tokens" title="Tokens" />
        <section class="card tile">
          <h2>{savedUsd < 0 ? 'Added by the prompt cache' : 'Saved by the prompt cache'}</h2>
          <strong>{costUnknown && savedUsd === 0 ? 'Unknown' : dollars(Math.abs(savedUsd))}</strong>
          <p class="muted">{`${grouped(read)} tokens read, ${grouped(written)} written`}</p>
        </section>
      </div>
      <section class="card">
        <h2>
          <span class="grow">Over time</span>
          <span class="switch">
            {(['usd', 'tokens'] as const).map((each) => (
              <button key={each} type="button" aria-pressed={each === unit} onClick={() => choose(each)}>
                {each === 'usd' ? 'Dollars' : 'Tokens'}
              </button>
            ))}
          </span>
        </h2>
        {spend.series.some((point) => point[unit] > 0) ? (
          <Plot
            points={spend.series.map((point) => [point.ts, point[unit]])}
            ceiling={spend.ceiling[unit]}
            show={unit === 'usd' ? dollars : compact}
          />
        ) : (
          <Empty title={costUnknown ? 'The cost is unknown' : 'Nothing has been spent'} />
        )}
      </section>
      <div class="columns">
        <Shares title="By phase" rows={spend.byPhase} unit={unit} costUnknown={costUnknown} />
        <Shares title="By tier" rows={spend.byTier} unit={unit} costUnknown={costUnknown} />
      </div>
    </>
  );
}
