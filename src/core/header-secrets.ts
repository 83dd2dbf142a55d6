/** The secrets in headers whose values come from `variables`. A value such as `Basic abc` also counts without its scheme. */
export function listHeaderSecrets(variables: readonly string[], env: NodeJS.ProcessEnv): string[] {
  const values = variables.flatMap((variable) => env[variable]?.trim() || []);
  return [...new Set(values.flatMap((value) => [value, value.replace(/^\w+ +/, '')]))];
}
