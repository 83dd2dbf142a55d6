/** The config of every git folder that a command sees. */

/** Git needs these to read a repository and its files rightly. Their values are single words, so none is a secret. */
const LAYOUT_SETTING =
  /^\s*(?:core\.)?(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)\s*=\s*(true|false|yes|no|on|off|input|lf|crlf|native|0|1)\s*$/gim;

export interface GitFormat {
  readonly objects: 'sha1' | 'sha256';
  readonly refs: 'files' | 'reftable';
}

/** `settings` is a config file's text or the output of `git config --list`. Only its layout settings are kept. */
export function neutralGitConfig(settings: string, format: GitFormat): string {
  const extensions: string[] = [];
  if (format.objects !== 'sha1') extensions.push(`objectformat = ${format.objects}`);
  if (format.refs !== 'files') extensions.push(`refstorage = ${format.refs}`);
  const layout = [...settings.matchAll(LAYOUT_SETTING)].map(([, name, value]) => `${name} = ${value}`);
  const sections = {
    core: [`repositoryformatversion = ${extensions.length > 0 ? 1 : 0}`, 'bare = false', ...layout],
    extensions,
    user: ['name = Harnessie', 'email = harnessie@localhost'],
    gc: ['auto = 0'],
    maintenance: ['auto = false'],
  };
  return Object.entries(sections)
    .map(([name, lines]) => `[${name}]\n${lines.map((line) => `\t${line}\n`).join('')}`)
    .join('');
}
