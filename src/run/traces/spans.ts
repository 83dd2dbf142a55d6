/** A run's events as spans. Only logged, and so sifted, values are used. */

import type { Actor } from '../../core/events/fields.ts';
import type { LoggedEvent } from '../../core/events.ts';
import type { RunState } from '../../core/state.ts';
import type { Listener } from '../../store/recorder.ts';
import { agentSpan, chatSpan, runSpan, toolSpan } from './conventions.ts';
import type { Ending, Opening, SpanTree } from './span-tree.ts';

interface Settings {
  readonly runId: string;
  /** Tools' arguments and results, and packets' ids, are wanted. */
  readonly content: boolean;
}

export function followSpans(tree: SpanTree, { runId, content }: Settings): Listener {
  /** When each request or check that is under way began. */
  const began = new Map<string, number>();
  /** Each conversation's latest step. Its calls run in turn, so that is when the next one begins. */
  const stepped = new Map<string, number>();
  const refused = new Map<string, string>();
  const take = <T>(map: Map<string, T>, key: string): T | undefined => {
    const value = map.get(key);
    map.delete(key);
    return value;
  };

  function addStep(event: LoggedEvent & Actor, key: string, span: Opening & Ending, from?: number): void {
    const conversation = key.replace(/\/turn-\d+(?!.*\/turn-\d).*$/, '');
    const start = from ?? stepped.get(conversation) ?? event.ts;
    // A resumed conversation has no start of its own in this process.
    tree.start(conversation, start, agentSpan(event.agent, event.role));
    tree.add(key, [start, event.ts], span);
    stepped.set(conversation, event.ts);
  }

  return (event: LoggedEvent, state: RunState): void => {
    const { ts, key = '' } = event;
    // Contained work is for unexposed tiers alone, and a collector is not one.
    const showsContent = content && state.containment.policies.size === 0;
    switch (event.kind) {
      case 'workflow_start':
        tree.start('', ts, runSpan(event.name, runId));
        break;
      case 'verify_start':
        tree.start('', ts, runSpan('verify', runId));
        break;
      case 'phase_start':
        tree.start(event.phase, ts, {
          name: `phase ${event.phase}`,
          attributes: { 'harnessie.phase': event.phase },
        });
        break;
      case 'packet_start':
        tree.start(key, ts, {
          name: 'packet',
          attributes: { 'harnessie.plan': event.plan, 'harnessie.packet': showsContent ? event.packet : undefined },
        });
        break;
      case 'role_start':
        tree.start(key.replace(/\/opening$/, ''), ts, agentSpan(event.agent, event.role_kind));
        break;
      case 'budget_reserved':
      case 'operation_start':
        began.set(key, ts);
        break;
      case 'refusal':
        refused.set(key, event.error);
        break;
      case 'model_turn':
      case 'model_failure':
        addStep(event, key, chatSpan(event), take(began, key));
        break;
      case 'tool_result':
      case 'consent_granted':
      case 'consent_declined':
      case 'task_complete':
        began.delete(key);
        addStep(event, key, toolSpan(event, take(refused, key), showsContent));
        break;
      case 'check':
        tree.add(key, [take(began, key) ?? ts, ts], {
          name: `check ${event.name}`,
          attributes: { 'process.exit.code': event.exit_code },
          error: event.passed ? undefined : 'check_failed',
        });
        break;
      case 'loop_finished':
        stepped.delete(key);
        tree.end(key, ts, { error: event.stop === 'complete' ? undefined : event.stop });
        break;
      case 'packet_done':
        tree.end(key, ts, { error: event.halt?.stop });
        break;
      case 'phase_done':
        tree.end(event.phase, ts, { error: event.halt?.stop, attributes: { 'harnessie.status': event.status } });
        break;
      case 'workflow_done':
        endRun(
          tree,
          event,
          state,
          Object.values(event.statuses).find((status) => status.startsWith('needs_')),
        );
        break;
      case 'verify_done':
        endRun(tree, event, state, event.exit_code === 0 ? undefined : event.status);
        break;
      case 'run_refused':
        endRun(tree, event, state, event.halt.stop);
        break;
    }
  };
}

function endRun(tree: SpanTree, { ts }: LoggedEvent, { spend }: RunState, error: string | undefined): void {
  const attributes = { 'harnessie.spent.usd': spend.total.usd, 'harnessie.spent.tokens': spend.total.tokens };
  tree.end('', ts, { error, attributes });
}
