/** What `--help` adds to each command's own declaration: its group and its examples. */
import type { Command } from 'commander';

const RUN = '20261226-101500-K933Y1';

/** Each example is what follows the command's name. */
const GROUPS: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  'Get work done:': {
    do: [
      '"Make the parser accept trailing commas"',
      '"Fix the date bug" --check "npm test" --max-usd 2 --review-plan',
      '"Add a --quiet flag" --model qwen3-coder --base-url http://localhost:11434/v1',
    ],
    merge: [RUN],
    pr: [RUN, `${RUN} --dry-run`],
    verify: ['--base main', '--base main --criteria claims.md'],
    run: ['workflows/build-and-verify.yaml --goal "Add a health check"'],
    resume: [RUN, `${RUN} --max-usd 20`],
    tell: [`${RUN} "Keep the old flag as an alias"`],
    stop: [RUN],
    demo: [''],
  },
  'Set up a project:': {
    init: ['my-project'],
    doctor: [''],
    validate: ['', 'workflows/build-and-verify.yaml'],
    eval: ['', 'evals/baseline.yaml'],
    completion: ['bash >> ~/.bashrc', 'zsh >> ~/.zshrc', 'fish > ~/.config/fish/completions/harnessie.fish'],
  },
  'Look at runs:': {
    ui: [''],
    runs: [''],
    report: [RUN],
    audit: [RUN],
    diff: [`${RUN} --stat`, `${RUN} implement`],
    rehydrate: [RUN, `${RUN} workspace/letter.txt`],
    'boundary-preview': ['workspace/customers.csv'],
  },
  'Answer a run:': {
    inbox: [''],
    approve: [`${RUN} REF`],
    deny: [`${RUN} REF --note "Keep that fact"`],
    answer: [`${RUN} implement --accept`, `${RUN} implement --reply "Use the staging schema"`],
    dismiss: [RUN],
    arbitrate: [`${RUN} decide --decision "Keep SQLite until there are two writers"`],
    'approve-maiden': [`${RUN} migrate`],
    'reject-maiden': [`${RUN} migrate --feedback "Leave the old table in place"`],
    'approve-plan': [RUN],
    'reject-plan': [`${RUN} --feedback "Split the parser from the printer"`],
  },
  'Keep a project in order:': {
    ownership: ['src/app.ts --agent implementer'],
    release: ['src/app.ts'],
    pin: ['--yes'],
    'verify-inward-manifest': [''],
    'verify-manifest': ['docs/MANIFEST.yaml'],
    clean: ['--dry-run', RUN],
  },
  'Work with other programs:': {
    mcp: ['', '--max-usd 10'],
    worker: ['--temporal 127.0.0.1:7233 --concurrency 4'],
    export: [`${RUN} saved`],
  },
  'More:': { help: ['do'] },
};

export function arrangeHelp(program: Command): void {
  // Commander's own help command suggests nothing for a mistyped name, which parsing that name alone does.
  program
    .helpCommand(false)
    .command('help [command]')
    .description("show a command's flags and examples")
    .action(async (name?: string) => {
      const command = name === undefined ? program : findCommand(program, name);
      if (command) command.outputHelp();
      else await program.parseAsync([name ?? ''], { from: 'user' });
    });
  for (const [heading, examples] of Object.entries(GROUPS)) {
    for (const command of program.commands) {
      const lines = examples[command.name()]?.map((example) => `${command.name()} ${example}`);
      if (lines) command.helpGroup(heading).addHelpText('after', describeExamples(lines));
    }
  }
  program
    .configureHelp({ subcommandTerm: (command): string => command.name() })
    .addHelpText('after', describeExamples(['demo', `do ${GROUPS['Get work done:']?.do?.[0]}`, 'help do']));
}

function describeExamples(lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  harnessie ${line}`.trimEnd()).join('\n')}`;
}

export function findCommand(program: Command, name: string): Command | undefined {
  return program.commands.find((each) => each.name() === name || each.aliases().includes(name));
}
