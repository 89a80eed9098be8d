import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** Tests that are long by nature. `npm test` leaves them to `npm run test:long`. */
const LONG = [
  // Seeded random histories
  'test/simulation/simulation.test.ts',
  'test/actions/**/*promises.test.ts',
  'test/sources/rm-log/fuzz.test.ts',
  // Days of thousands of apps, held against the true usage
  'test/actions/*accuracy.test.ts',
  // Days of polls for each test, with an outage or a fault among them
  'test/actions/healing.test.ts',
  'test/faults/resource-manager.test.ts',
  'test/faults/stored-days.test.ts',
  // Walks through the built command
  'test/cli/demo.test.ts',
  'test/docs/walkthrough.test.ts',
  'test/faults/folder.test.ts',
];

const everySuite = { setupFiles: ['test/support/offline.ts'], globalSetup: ['test/support/global-setup.ts'] };

const nodeAlone = {
  ...everySuite,
  // A worker keeps its loaded and optimized code from file to file, so a test must leave no global state behind.
  isolate: false,
  unstubEnvs: true,
  restoreMocks: true,
  // These only catch a hang, and must hold on a loaded machine.
  testTimeout: 300_000,
  hookTimeout: 300_000,
};

export default defineConfig({
  test: {
    // Each worker loads the CDK and warms up by itself, so more than a few gain little.
    maxWorkers: Math.min(availableParallelism(), 6),
    projects: [
      {
        test: { ...nodeAlone, name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/integration/**', ...LONG] },
      },
      { test: { ...nodeAlone, name: 'long', include: LONG } },
      {
        test: {
          ...everySuite,
          name: 'integration',
          // Each file starts servers of its own. Vitest wants a group for each number of workers.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          include: ['test/integration/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
