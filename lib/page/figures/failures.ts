import { wholeCents } from '../../analysis/cents.js';
import { type Charge, UNKNOWN, type UsageDay, type UsageRow } from '../../analysis/usage.js';
import { entryOf, total } from '../../base/collections.js';
import { addLateFailure, type LateFailure } from '../../chargeback/late-failures.js';
import type { Breakdown, Job, PersonTally } from './breakdown.js';
import { addMoney } from './sums.js';

type Payer = Pick<UsageRow, 'team' | 'user'>;

/** A person's charges on one cluster, in one currency, for one team and queue: a line of a statement. */
interface SummedCharge extends Omit<Charge, 'apps' | 'used_MB_seconds'> {
  lateFailures: LateFailure[];
}

/** Gives each person the cost of their failed and killed apps, as a statement has it, and each job its part of that. */
export class Failures {
  /** By cluster and then by person. */
  private readonly charges = new Map<string, Map<string, SummedCharge[]>>();

  constructor(private readonly breakdown: Breakdown) {}

  /** For a day that the breakdown has already. */
  add({ cluster, currency, lacks, rows, charges = [] }: UsageDay): void {
    const byUser = entryOf(this.charges, cluster, () => new Map());
    const lacksJobs = lacks.includes('job');
    for (const charge of charges) {
      const sum = findIn(byUser, charge) ?? openIn(byUser, charge);
      sum.cost += charge.cost;
      sum.failedCost += charge.failedCost;
      sum.killedCost += charge.killedCost;
      sum.sharedIdleCost += charge.sharedIdleCost;
      if (lacksJobs) this.addToJob({ ...charge, job: UNKNOWN }, currency, charge.failedCost + charge.killedCost);
    }
    for (const row of rows) {
      if (row.failedCost || row.killedCost) this.addToJob(row, currency, row.failedCost + row.killedCost);
    }
  }

  /** To be called once all days are added. */
  addLate(failure: LateFailure): void {
    findIn(this.charges.get(failure.cluster), failure)?.lateFailures.push(failure);
    this.addToJob(failure, failure.currency, Number(failure.cost));
  }

  finish(): void {
    const people = new Set<PersonTally>();
    for (const charge of [...this.charges.values()].flatMap((byUser) => [...byUser.values()].flat())) {
      const person = this.breakdown.personOf(charge);
      if (!person) continue;
      people.add(person);
      const cents = wastedOf(charge);
      if (cents > 0) addMoney(person.wasted, charge.currency, cents);
    }
    for (const person of people) fitJobsTo(person);
  }

  private addToJob(row: Payer & { job: string }, currency: string, cents: number): void {
    const job = this.breakdown.personOf(row)?.jobs.get(row.job);
    if (job) addMoney(job.wasted, currency, cents);
  }
}

type Payment = Pick<Charge, 'team' | 'user' | 'queue' | 'currency'>;

function findIn(byUser: Map<string, SummedCharge[]> | undefined, payment: Payment): SummedCharge | undefined {
  const { team, user, queue, currency } = payment;
  return byUser?.get(user)?.find((each) => each.team === team && each.queue === queue && each.currency === currency);
}

function openIn(byUser: Map<string, SummedCharge[]>, { team, user, queue, currency }: Payment): SummedCharge {
  const sum = {
    team,
    user,
    queue,
    currency,
    cost: 0,
    failedCost: 0,
    killedCost: 0,
    sharedIdleCost: 0,
    lateFailures: [],
  };
  entryOf(byUser, user, () => []).push(sum);
  return sum;
}

function wastedOf({ cost, failedCost, killedCost, sharedIdleCost, lateFailures }: SummedCharge): number {
  const charge = {
    cost: BigInt(cost),
    failedCost: BigInt(failedCost),
    killedCost: BigInt(killedCost),
    sharedIdleCost: BigInt(sharedIdleCost),
  };
  for (const failure of lateFailures) addLateFailure(charge, failure);
  return Number(charge.failedCost + charge.killedCost);
}

/** The tables round a person's part and a job's apart, so the cents between them are spread over the jobs. */
function fitJobsTo(person: PersonTally): void {
  const jobs = [...person.jobs.values()];
  for (const currency of new Set(jobs.flatMap(({ wasted }) => Object.keys(wasted)))) {
    const whole = person.wasted[currency] ?? 0;
    const parts = jobs.map(({ wasted }) => wasted[currency] ?? 0);
    const scale = whole / total(parts);
    if (scale === 1 || !Number.isFinite(scale)) continue;
    const exact = parts.map((part) => part * scale);
    for (const [index, cents] of wholeCents(exact, BigInt(whole)).entries()) {
      (jobs[index] as Job).wasted[currency] = Number(cents);
    }
  }
}
