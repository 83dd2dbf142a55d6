/** Whether NO_PROXY sends a host straight to its server. Each entry covers the names below it, and may have a port. */
export function isExempt(hostname: string, port: number | string, env: NodeJS.ProcessEnv): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port}`];
  return (env.no_proxy || env.NO_PROXY || '')
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => entry === '*' || names.some((name) => entry && name.endsWith(`.${entry.replace(/^\*?\./, '')}`)));
}
