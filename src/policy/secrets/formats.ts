export type SecretFormat = { kind: string; prefix: string; tail: string };

const ALNUM = '[A-Za-z0-9]';
const URL_SAFE = '[\\w-]';

// Not `{n,}`: V8 keeps a backtracking entry for each character of a counted loop, and a long run overflows its stack.
function atLeast(count: number, characters: string): string {
  return `${characters}{${count}}${characters}*`;
}

function exactly(count: number, characters: string): string {
  return `${characters}{${count}}(?!${ALNUM})`;
}

/** For prefixes that also start ordinary names, such as `sk-admin-panel-header`, which are in one letter case. */
function mixedCase(count: number): string {
  return `(?=${URL_SAFE}{0,60}[A-Z0-9])${atLeast(count, URL_SAFE)}`;
}

function format(kind: string, prefix: string, tail: string): SecretFormat {
  return { kind, prefix, tail };
}

/**
 * Regular expression sources without capturing groups; the first format that fits names the kind. A tail must fail
 * within a bounded number of characters, which keeps the scan linear.
 */
export const SECRET_FORMATS: readonly SecretFormat[] = [
  format('anthropic_key', 'sk-', `ant-${atLeast(20, URL_SAFE)}`),
  format('openrouter_key', 'sk-', `or-v1-${atLeast(32, ALNUM)}`),
  format('openai_style_key', 'sk-', `(?:proj|svcacct|admin|None)-${mixedCase(20)}`),
  format('openai_style_key', 'sk-', atLeast(32, ALNUM)),
  format('perplexity_key', 'pplx-', atLeast(20, ALNUM)),
  format('groq_key', 'gsk_', atLeast(40, ALNUM)),
  format('xai_key', 'xai-', atLeast(40, ALNUM)),
  format('google_api_key', 'AIza', exactly(35, URL_SAFE)),
  format('google_oauth_secret', 'GOCSPX-', atLeast(28, URL_SAFE)),
  format('google_oauth_token', 'ya29\\.', `(?:c\\.)?${atLeast(40, URL_SAFE)}`),
  format('huggingface_token', 'hf_', atLeast(34, ALNUM)),
  format('github_token', 'gh[pousr]_', atLeast(30, ALNUM)),
  format('github_pat', 'github_pat_', atLeast(30, '\\w')),
  format('gitlab_token', 'gl(?:pat|ptt|rt|dt)-', `${atLeast(20, URL_SAFE)}(?:(?:\\.[0-9a-z]{2})?\\.[0-9a-z]{9}\\b)?`),
  format('npm_token', 'npm_', atLeast(36, ALNUM)),
  format('pypi_token', 'pypi-AgE', atLeast(50, URL_SAFE)),
  format('rubygems_token', 'rubygems_', exactly(48, '[a-f0-9]')),
  format('docker_token', 'dckr_', `[po]at_${atLeast(27, URL_SAFE)}`),
  format('stripe_key', '[sr]k_live_', atLeast(20, ALNUM)),
  format('slack_token', 'xox[bpars]-', atLeast(10, '[A-Za-z0-9-]')),
  format('slack_token', 'xox[ce]-', `\\d${atLeast(20, '[A-Za-z0-9-]')}`),
  format('slack_token', 'xapp-', `\\d-${atLeast(20, '[A-Za-z0-9-]')}`),
  format('slack_webhook', 'hooks\\.slack', `\\.com/services/T\\w{8,12}/B\\w{8,12}/${atLeast(23, ALNUM)}`),
  format('sendgrid_key', 'SG\\.', `${URL_SAFE}{22}\\.${atLeast(43, URL_SAFE)}`),
  format('aws_access_key', 'AKIA', '[A-Z0-9]{16}'),
  format('aws_access_key', 'ASIA', exactly(16, '[A-Z0-9]')),
  format('digitalocean_token', 'do[opr]_v1_', exactly(64, '[a-f0-9]')),
  format('shopify_token', 'shp(?:at|ca|pa|ss)_', exactly(32, '[a-fA-F0-9]')),
  format('linear_key', 'lin_api_', atLeast(40, ALNUM)),
  format('age_key', 'AGE-SECRET-KEY-1', atLeast(58, '[A-Z0-9]')),
];
