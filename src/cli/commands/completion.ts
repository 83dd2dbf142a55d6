/** Shell completion. The scripts only ask this program, so they never go out of date. */
import { Argument, type Command } from 'commander';
import { printVerbatim } from '../terminal.ts';

const SCRIPTS = {
  bash: `_harnessie() {
  local IFS=$'\\n'
  COMPREPLY=($(harnessie __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _harnessie harnessie
`,
  zsh: `_harnessie() {
  local -a found=(\${(f)"$(harnessie __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _harnessie harnessie
`,
  fish: `function __harnessie
  set -l typed (commandline -ct)
  harnessie __complete -- (commandline -opc)[2..] "$typed" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$typed"
end
complete -c harnessie -f -a '(__harnessie)'
`,
};

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands, flags and run ids in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => printVerbatim(SCRIPTS[shell]));
  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const { complete } = await import('../complete.ts');
      printVerbatim(
        complete(program, words)
          .map((word) => `${word}\n`)
          .join(''),
      );
    });
}
