// Gets bubblewrap onto a Linux machine that lacks it. It never fails: another backend may do, and the harness decides.
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline/promises';

/** Each package manager's steps, as arguments to it. */
const INSTALLERS = {
  'apt-get': ['update', 'install -y bubblewrap'],
  dnf: ['install -y bubblewrap'],
  pacman: ['-S --noconfirm bubblewrap'],
  zypper: ['--non-interactive install bubblewrap'],
  apk: ['add bubblewrap'],
};

if (process.platform === 'linux' && !isInstalled('bwrap')) await offerBubblewrap();

/** @returns {Promise<void>} */
async function offerBubblewrap() {
  console.error('Harnessie runs commands in a sandbox, and bubblewrap is not installed.');
  const installer = Object.entries(INSTALLERS).find(([program]) => isInstalled(program));
  if (installer === undefined) {
    console.error('Install the package "bubblewrap" with your package manager.');
    return;
  }
  const [program, steps] = installer;
  const isRoot = process.getuid?.() === 0;
  const command = steps.map((step) => `${isRoot ? '' : 'sudo '}${program} ${step}`).join('; ');
  if (isRoot || (await confirm(`Run \`${command}\`? [y/N] `))) {
    spawnSync(command, { shell: true, stdio: ['inherit', 2, 2] });
  }
  if (!isInstalled('bwrap')) console.error(`To install it, run: ${command}`);
}

/**
 * @param {string} program
 * @returns {boolean}
 */
function isInstalled(program) {
  return spawnSync(program, ['--version'], { stdio: 'ignore' }).error === undefined;
}

/**
 * @param {string} question
 * @returns {Promise<boolean>} false when there is no terminal to ask on
 */
async function confirm(question) {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => '');
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
