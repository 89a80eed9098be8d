import { Command } from 'commander';
import { keepHeapSmall, limitYoungHeap } from '../base/heap.js';
import { VERSION } from '../base/version.js';
import { addAnswerCommands } from './commands/answers.js';
import { addClusterCommands } from './commands/clusters.js';
import { addMeasuringCommands } from './commands/measuring.js';
import { addMoneyCommands } from './commands/money.js';
import { fail } from './terminal.js';

/** Each command's code is loaded when it runs: start-up is most of a small report's time. */
export async function runProgram(argv: string[]): Promise<void> {
  keepHeapSmall();
  limitYoungHeap();
  const program = new Command('yarn-usage')
    .description('Daily usage and chargeback reports for shared Hadoop YARN clusters.')
    .version(VERSION)
    .configureHelp({ showGlobalOptions: true })
    // What follows the = of an unknown option may be a password.
    .configureOutput({
      outputError: (text, write) => write(text.replace(/^(error: unknown option '[^=]*)=.*'/s, "$1'")),
    })
    .showHelpAfterError('(add --help for the options)');
  addMeasuringCommands(program);
  addMoneyCommands(program);
  addAnswerCommands(program);
  addClusterCommands(program);
  program
    .command('demo')
    .description('Run everything for two weeks against a simulated cluster')
    .option('--store <folder>', 'an empty folder (default: a new temporary one)')
    .option('--time-zone <zone>', "such as Europe/Berlin (default: this machine's)")
    .action(async (options) => (await import('./demo.js')).runDemo(options));

  // EPIPE means that a reader such as `head` has exited. The work goes on, because the files matter more than the
  // output.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(error);
  });
  await program.parseAsync(argv).catch((error) => {
    if (error?.code !== 'EPIPE') fail(error);
  });
}
