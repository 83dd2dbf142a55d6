/** Spend against the ceiling: over time, by phase and by tier. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Amount } from '../../core/spend.ts';
import type { SpendView } from '../../reports/viewer/spend.ts';
import { cost, counted, dollars, grouped } from '../../reports/wording.ts';
import { compact } from './format.ts';
import { Caution, Empty } from './parts.tsx';
import { Plot } from './plot.tsx';
import { Text } from './text.tsx';

type Unit = 'usd' | 'tokens';
type Props = { spend: SpendView; costUnknown: boolean };
const SHOW: Record<Unit, (amount: number) => string> = {
  usd: dollars,
  tokens: (amount) => grouped(Math.round(amount)),
};

/** What was spent, against the ceiling that binds. */
export function describeSpent({ usd, tokens, ceiling, binding }: SpendView, costUnknown: boolean): string {
  const spent = cost(usd, costUnknown);
  if (binding === null) return spent;
  const most = SHOW[binding](ceiling[binding] ?? 0);
  return binding === 'usd' ? `${spent} of ${most}` : `${spent}, ${grouped(tokens)} of ${most} tokens`;
}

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

/** Every row has the same number of decimals, so that a column can be added up. */
function Figures({ amount: { usd, tokens }, costUnknown }: { amount: Amount; costUnknown: boolean }): JSX.Element {
  const least = usd > 0 ? `≥ $${usd.toFixed(4)}` : 'unknown';
  return (
    <>
      <td class="figure">{costUnknown ? least : `$${usd.toFixed(4)}`}</td>
      <td class="figure muted">{counted(tokens, 'token')}</td>
    </>
  );
}

function Shares({
  title,
  rows,
  unit,
  spend,
  costUnknown,
}: Props & { title: string; rows: SpendView['byPhase']; unit: Unit }): JSX.Element {
  return (
    <section class="card">
      <h2>{title}</h2>
      <table class="shares">
        <tbody>
          {rows.map(([name, amount]) => (
            <tr key={name}>
              <th scope="row">
                <Text of={name} />
                <Meter share={amount[unit] / spend[unit]} />
              </th>
              <Figures amount={amount} costUnknown={costUnknown} />
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td>Total</td>
            <Figures amount={spend} costUnknown={costUnknown} />
          </tr>
        </tfoot>
      </table>
    </section>
  );
}

function Estimates({ spend, costUnknown }: Props): JSX.Element | null {
  const { estimated, cutOff } = spend;
  if (!estimated) return null;
  const most = `${cost(cutOff.usd, costUnknown)} and ${counted(cutOff.tokens, 'token')}`;
  const why =
    cutOff.requests > 0
      ? `Every figure includes ${counted(cutOff.requests, 'request')} that got no answer before the run stopped, at the most that it could cost: ${most}.`
      : 'A server reported no usage, or a request failed halfway.';
  return <Caution text={`Part of this is the harness's own estimate. ${why}`} />;
}

export function Spend({ spend, costUnknown }: Props): JSX.Element {
  const [chosen, choose] = useState<Unit | undefined>(undefined);
  const unit = chosen ?? (spend.usd > 0 && !costUnknown && spend.binding !== 'tokens' ? 'usd' : 'tokens');
  const { read, written, savedUsd } = spend.cache;
  return (
    <>
      <Estimates spend={spend} costUnknown={costUnknown} />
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
        <Shares title="By phase" rows={spend.byPhase} unit={unit} spend={spend} costUnknown={costUnknown} />
        <Shares title="By tier" rows={spend.byTier} unit={unit} spend={spend} costUnknown={costUnknown} />
      </div>
    </>
  );
}
