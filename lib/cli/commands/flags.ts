import type { Command } from 'commander';

export const FROM = ['--from <day>', 'the first day: YYYY-MM-DD, today or yesterday'] as const;
export const TO = ['--to <day>', 'the last day, included'] as const;
export const FORCE = ['--force', 'replace stored days even if the new ones are less complete'] as const;
export const OUT = ['--out <file>', 'write to this file instead of standard output'] as const;

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function storeCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--rm <url>', 'a ResourceManager: host, host:8088 or URL; repeat it for an HA pair', collect)
    .option('--rm-user <name>', "the user to poll as, under Hadoop's simple authentication")
    .option('--store <location>', 'a folder or s3://bucket/prefix (default: ./yarn-usage)')
    .option('--cluster <name>', 'a name, a pattern with * or a group (default: all; to poll, "default")')
    .option('--time-zone <zone>', "such as Europe/Berlin (default: the recorded one; at first, this machine's)")
    .option(
      '--config <file>',
      'settings in YAML or JSON; flags overrule them (default: ./yarn-usage.yaml, if it exists and neither --rm nor --store is given)',
    );
}

export function pollingCommand(program: Command, name: string, description: string): Command {
  return storeCommand(program, name, description).option(
    '--new-cluster',
    'the cluster did not exist before its ResourceManager started',
  );
}
