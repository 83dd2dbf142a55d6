import { parseRecord } from '../../src/phases/panel/parse-record.ts';
import { renderRecord, withArbitration } from '../../src/phases/panel/render-record.ts';

const position = {
  ...{ label: 'a', agent: 'a', model: 'm', provider: 'mock', endpoint: 'one' },
  ...{ stance: 'recommend', option: '', summary: 'yes', unfinished: '', prose: 'It is small.' },
};

export const OPEN = renderRecord({
  ...{ runId: 'r', phase: 'p', ref: 'DR-1', date: '2026-01-01', arbiter: 'operator', question: 'Which?' },
  positions: [position, { ...position, label: 'b' }],
  objections: [{ by: 'a', text: 'It is slow.' }],
});

export const ARBITRATED = withArbitration(parseRecord(OPEN), { decided_by: 'me', date: '2026-01-02', decision: 'Go' });
