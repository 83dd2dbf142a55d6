import { resolve } from 'node:path';
import { sendPullRequest } from '../app/do/pull-request.ts';
import { withPublicErrors } from './errors.ts';
import { checkOptions } from './options.ts';
import type { PullRequestOptions } from './public-options.ts';
import type { PullRequestResult } from './public-results.ts';

export async function requestPull(options: PullRequestOptions): Promise<PullRequestResult> {
  checkOptions('openPullRequest', options);
  const { root, runId, env = process.env, ...choices } = options;
  return withPublicErrors(() => sendPullRequest(resolve(root), runId, choices, env));
}
