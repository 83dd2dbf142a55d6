/** Programs that choose among installed versions of other tools. */
import type { Loan, Machine } from '../core/loan.ts';
import { lendFolder, passVariables } from './ecosystem.ts';

export function lendVersionManagers(machine: Machine): Loan[] {
  return [
    lendFolder(machine, 'NVM_DIR', '.nvm', ['versions', 'alias']),
    lendFolder(machine, 'PYENV_ROOT', '.pyenv'),
    lendFolder(machine, 'RBENV_ROOT', '.rbenv'),
    lendFolder(machine, 'RUSTUP_HOME', '.rustup'),
    lendFolder(machine, 'VOLTA_HOME', '.volta'),
    lendFolder(machine, 'ASDF_DATA_DIR', '.asdf'),
    lendFolder(machine, 'MISE_DATA_DIR', '.local/share/mise'),
    passVariables(machine, ['PYENV_VERSION', 'RUSTUP_TOOLCHAIN', 'JAVA_HOME', 'ASDF_DIR']),
  ];
}
