/** Makes a commit object, signed if the user's configuration signs commits. */
import { OperatorError } from '../../core/problem.ts';
import { readSettings, runGit, toLine, tryGit } from './git.ts';

/** Long enough to touch a hardware key. */
const SIGNING_SECONDS = 30;

/** What git runs when nothing is configured. */
const SIGNERS = {
  'gpg.program': 'gpg',
  'gpg.x509.program': 'gpgsm',
  'gpg.ssh.program': 'ssh-keygen',
  'gpg.ssh.defaultkeycommand': 'false',
};
const NO_PROMPT = { GPG_TTY: undefined, DISPLAY: undefined, WAYLAND_DISPLAY: undefined, SSH_ASKPASS_REQUIRE: 'never' };

/** Asks for the passphrase as a commit would, and changes no branch. */
export const TRY_SIGNER = "git commit-tree -S -m test 'HEAD^{tree}'";

export interface NewCommit {
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
  /** Git's variables for the author and the committer. */
  readonly identity: NodeJS.ProcessEnv;
}

export async function openCommitter(root: string): Promise<(commit: NewCommit) => Promise<string>> {
  const asked = await runGit(root, ['config', '--type=bool', '--default=false', 'commit.gpgSign']);
  const signer = toLine(asked) === 'true' ? await chooseSigner(root) : undefined;
  return async ({ tree, parents, message: input, identity }: NewCommit): Promise<string> => {
    const args = [...parents.flatMap((parent) => ['-p', parent]), tree];
    if (!signer) return toLine(await runGit(root, ['commit-tree', '--no-gpg-sign', ...args], { input, env: identity }));
    const options = { input, env: { ...identity, ...NO_PROMPT }, unattendedSeconds: SIGNING_SECONDS };
    const { ok, stdout, stderr } = await tryGit(root, [...signer.options, 'commit-tree', '-S', ...args], options);
    if (ok) return toLine(stdout);
    const lines = [
      'Your git configuration signs commits, and the signer failed or needs a passphrase. No branch or file was changed.',
      stderr || `It gave no answer in ${SIGNING_SECONDS} seconds.`,
      ...signer.passedOver.map((key) => `The repository's own ${key} is not run. Set it with git config --global.`),
      'Unlock the key (an SSH key with ssh-add) until the next command signs without asking, then try again.',
    ];
    throw new OperatorError('git.signing', lines.join('\n'), { next: TRY_SIGNER });
  };
}

/** The repository may choose the key and the format, but the program is the user's. */
async function chooseSigner(root: string): Promise<{ options: string[]; passedOver: string[] }> {
  const settings = (await readSettings(root)).map((setting) => ({
    ...setting,
    key: setting.key === 'gpg.openpgp.program' ? 'gpg.program' : setting.key,
  }));
  const replaced = Object.entries(SIGNERS).filter(([name]) => settings.some(({ key, isOwn }) => isOwn && key === name));
  const options = replaced.flatMap(([name, usual]) => {
    const users = settings.findLast(({ key, isOwn }) => !isOwn && key === name);
    return ['-c', `${name}=${users?.value ?? usual}`];
  });
  return { options, passedOver: replaced.map(([name]) => name) };
}
