import { cpus } from 'node:os';
import { answers } from './answers.js';
import { billFleet, billRows } from './bill.js';
import { combining } from './combining.js';
import { emrDiscovery } from './emr.js';
import { features } from './features.js';
import { fleet } from './fleet.js';
import { growth } from './growth.js';
import { logGrowth, logs } from './logs.js';
import { SEED, SUITES } from './measure.js';
import { million } from './million.js';
import { nodes } from './nodes.js';
import { pricing } from './pricing.js';
import { reports } from './reports.js';
import { statements } from './statements.js';
import { writers } from './writers.js';

const ALL = {
  reports,
  growth,
  million,
  nodes,
  combining,
  features,
  pricing,
  statements,
  fleet,
  logs,
  logGrowth,
  billRows,
  billFleet,
  answers,
  emrDiscovery,
  writers,
};

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}, seed ${SEED}`);
for (const name of SUITES.length > 0 ? SUITES : ['reports']) {
  if (!ALL[name]) throw new Error(`There is no suite ${name}. Choose from ${Object.keys(ALL).join(', ')}.`);
  console.log(`\n${name}`);
  await ALL[name]();
}
