/** `validate` cannot know the tools of a plugin or an MCP server, so the rules that name one are checked as a run starts. */

import { quote, suggest } from '../config/documents/suggest.ts';
import { OperatorError } from '../core/problem.ts';
import type { ApprovalPolicy } from '../core/project.ts';
import type { Approver } from '../tools/toolbox.ts';
import type { Setup } from './setup.ts';

type Mention = readonly [tool: string, where: string];

/** A slip in a denial would leave the real tool allowed, and an approval of an absent tool would pay for a lame run. */
export function requireNamedTools({ workflow, project, tools = [] }: Setup, policy: Approver['policy']): void {
  const known = tools.map(({ name }) => name);
  const siblingsOf = (tool: string): string[] => known.filter((name) => prefixOf(name) === prefixOf(tool));
  const mentions = [
    ...workflow.phases.flatMap(({ name, denyTools, approveTools }) => [
      ...denyTools.map((tool): Mention => [tool, `deny_tools of the phase ${quote(name)}`]),
      ...approveTools.map((tool): Mention => [tool, `approve_tools of the phase ${quote(name)}`]),
    ]),
    ...(typeof policy === 'object' && !policy.unusable ? mentionsIn(policy, 'The approval policy') : []),
    // These cover every workflow of the project, also those that need no plugin.
    ...mentionsIn(project.boundary.rehydration, 'A rehydration grant').filter(([tool]) => siblingsOf(tool).length > 0),
  ];
  const faults = mentions
    .filter(([tool]) => tool.includes('__') && !known.includes(tool))
    .map(([tool, where]) => {
      const siblings = siblingsOf(tool);
      const hint =
        siblings.length > 0
          ? suggest(tool, siblings)
          : ` Pass --plugin ${quote(prefixOf(tool))}, or declare it in mcp_servers.`;
      return `${where} names ${quote(tool)}.${hint}`;
    });
  if (faults.length === 0) return;
  const message = ['A rule names a tool that this run does not have.', ...new Set(faults)].join('\n');
  throw new OperatorError('tool.not_admitted', message);
}

function prefixOf(tool: string): string {
  return tool.split('__', 1)[0] ?? '';
}

function mentionsIn({ allow, deny }: ApprovalPolicy, where: string): Mention[] {
  return [...allow, ...deny].map(({ tool }) => [tool, where]);
}
