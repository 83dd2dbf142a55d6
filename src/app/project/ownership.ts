/** The operator's view of the ledger: who may write a path, and giving up a claim. */
import { join, posix } from 'node:path';
import { followLinks, listSourceNames } from '../../config/documents/source-file.ts';
import { quote, suggest } from '../../config/documents/suggest.ts';
import { openLedgerFile } from '../../config/ledger/file.ts';
import { LEDGER_FILE, loadLedger } from '../../config/ledger/ledger.ts';
import { loadRoles } from '../../config/roles.ts';
import { OperatorError } from '../../core/problem.ts';
import { decideWrite, type WriteDecision } from '../../policy/authority/ownership.ts';
import { resolveInside } from '../../workspace/jail.ts';

interface Explanation {
  readonly path: string;
  readonly decision: WriteDecision;
  /** What suggests that the question was mistyped. */
  readonly doubts: readonly string[];
}

interface Released {
  readonly path: string;
  /** Null when the path was not claimed. */
  readonly owner: string | null;
}

export function explainOwnership(root: string, written: string, agent: string): Explanation {
  if (agent === '' || agent !== agent.trim() || /\p{Cc}/u.test(agent)) {
    throw new OperatorError('ownership.bad_agent', `${quote(agent)} is not an agent's name. Name a role in agents/.`);
  }
  const path = resolvePath(root, written);
  const { ledger, problems } = loadLedger(root);
  if (!ledger) {
    const message = `${LEDGER_FILE} is invalid, so it cannot say who may write ${path}.`;
    throw new OperatorError('ownership.invalid', message, { problems });
  }
  const { roles } = loadRoles(root);
  const doubts = [
    ...(listSourceNames(root).includes(LEDGER_FILE) ? [] : [`There is no ${LEDGER_FILE} in ${root}.`]),
    ...(roles.size === 0 || roles.has(agent)
      ? []
      : [`No role is named ${quote(agent)}.${suggest(agent, roles.keys())}`]),
    ...(/^(?:\.\/)?workspace\//.test(written) ? ['Paths are relative to workspace/, so leave that part out.'] : []),
  ];
  return { path, decision: decideWrite(ledger, agent, path), doubts };
}

/** Safe beside a live run, which rereads the ledger. One bad path refuses them all. */
export function releaseClaims(root: string, written: readonly string[]): Released[] {
  const file = openLedgerFile(root);
  const { claims } = file.current();
  // A link can be claimed itself, wherever it leads.
  const paths = written.map((each) => {
    const literal = posix.normalize(each).normalize('NFC');
    return claims.has(literal) ? literal : resolvePath(root, each);
  });
  return [...new Set(paths)].map((path) => ({ path, owner: file.release(path) ?? null }));
}

function resolvePath(root: string, written: string): string {
  const origin = join(root, 'workspace');
  const found = resolveInside({ root: followLinks(origin), origin, sharedPaths: [] }, written);
  if (found.kind === 'inside' && found.path !== '') return found.path;
  const message = `${quote(written)} does not name a file inside the workspace. Give a path relative to workspace/.`;
  throw new OperatorError('ownership.bad_path', message);
}
