import { resolve } from 'node:path';
import { listNamedTools, loadApprovalPolicy } from '../config/approval-policy.ts';
import { displayPath, fileProblem, followLinks, isInside } from '../config/documents/source-file.ts';
import type { RunEvent } from '../core/events.ts';
import type { Approver } from '../tools/toolbox.ts';
import type { Supervision } from './options.ts';

const IN_WORKSPACE = 'Agents could rewrite a policy that lies in the workspace. Keep it outside.';

/** `file` is the policy that this process was given, or else the one that the run recorded. */
export function openApprover(
  root: string,
  file: string | undefined,
  { approve: ask }: Supervision,
): { approver: Approver; events: RunEvent[] } {
  if (file === undefined) return { approver: { ask }, events: [] };
  const path = resolve(root, file);
  const { policy, problems } = isInside(followLinks(resolve(root, 'workspace')), followLinks(path))
    ? { policy: undefined, problems: [fileProblem(displayPath(path, root), 'approval.in_workspace', IN_WORKSPACE)] }
    : loadApprovalPolicy(path, root);
  const found = problems.map(({ file, line, code, message }) => `${file}:${line}: [${code}] ${message}`);
  if (!policy) {
    const deny = listNamedTools(path)?.map((tool) => ({ tool }));
    return {
      approver: { policy: deny ? { allow: [], deny, unusable: true } : 'invalid' },
      events: [{ kind: 'approval_policy_invalid', problems: found }],
    };
  }
  return { approver: { policy, ask }, events: [{ kind: 'approval_policy_loaded', file, ...policy, warnings: found }] };
}
