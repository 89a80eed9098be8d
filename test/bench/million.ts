import { cpSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { takePoll } from '../../lib/actions/poll.js';
import { addDays, DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/base/calendar.js';
import { clustersOf } from '../../lib/settings/settings.js';
import { FolderStore } from '../../lib/store/folder.js';
import { TABLES } from '../../lib/tables/index.js';
import { measureFunction, upload, withStack } from './aws.js';
import { cpuOf, inTurn, measureCommand, NODES, newFolder, printResult, startResourceManager } from './measure.js';
import { copyDay, DATE, datesUpTo, START, settingsFile, withPrice } from './stores.js';

const INTERVAL = 5 * MINUTE_MS;
const keysIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((key) => statSync(join(folder, key)).isFile());

/** A day of 1,000,000 apps, 5,000 live on average, with 2,000 users, 200 queues and chargeback. */
export async function million() {
  const workload = { from: START, days: 1, appsPerDay: 1_000_000, meanAppMinutes: 7, users: 2000, extraQueues: 200 };
  const manager = await startResourceManager(workload, 100_000);
  const store = newFolder();
  const config = settingsFile({ rm: manager.url });
  const task = {
    store: new FolderStore(store),
    cluster: clustersOf({ rm: manager.url, timeZone: 'UTC' })[0],
    now: Date.now,
  };
  // Each poll of the day, noting when the most apps were live.
  let busiest = { live: 0 };
  for (let time = START - HOUR_MS; time <= START + DAY_MS + 3 * INTERVAL; time += INTERVAL) {
    const { live } = await manager.setTime(time);
    if (live > busiest.live && time > START + HOUR_MS) busiest = { live, time };
    await takePoll(task);
  }
  const polls = keysIn(store);
  const size = polls.reduce((sum, key) => sum + statSync(join(store, key)).size, 0);
  console.log(
    `${polls.filter((key) => key.startsWith('polls/')).length} polls, ${Math.round(size / 2 ** 20)} MiB; at most ${busiest.live} apps live`,
  );

  const dearer = settingsFile({ chargeback: withPrice(50_000) });
  for (const { node, label } of NODES) {
    for (const { name } of TABLES) rmSync(join(store, name), { recursive: true, force: true });
    const run = (...args) =>
      measureCommand([...args, '--store', store, '--from', DATE, '--to', DATE], { node, oneCore: true });
    const closing = await run('report', '--config', config, '--no-poll');
    const outcome = closing.stdout.match(/^(Status|Apps): .*/gm).join(', ');
    printResult(`Closing the day, command, ${label}`, closing, `${cpuOf(closing)}; ${outcome.replace(/ +/g, ' ')}`);
    const pricing = await run('price', '--config', dearer);
    printResult(`Pricing it again, command, ${label}`, pricing, cpuOf(pricing));
  }

  const stamp = `polls/default/${new Date(busiest.time).toISOString().replace('T', '/').replaceAll(':', '')}`;
  const young = logUpTo(store, polls.filter((key) => key < stamp).slice(-30), 8);
  const old = logUpTo(store, polls.filter((key) => key < stamp).slice(-30), 365);
  for (const date of datesUpTo(addDays(DATE, -1), 365)) {
    mkdirSync(join(old, 'polls/default', date), { recursive: true });
    // Nothing reads them, or the poll would not cost the same; they only have to be there.
    for (let index = 0; index < 288; index++) writeFileSync(join(old, 'polls/default', date, `${index}.jsonl.gz`), '');
  }
  await manager.setTime(busiest.time);
  const pollInto = (folder) => async () => {
    const result = await measureCommand(['poll', '--config', config, '--store', folder], { oneCore: true });
    rmSync(/ apps in (.*)/.exec(result.stdout)[1]);
    return result;
  };
  const [withWeek, withYear] = await inTurn([pollInto(young), pollInto(old)]);
  printResult('One poll, command, a week of history', withWeek, withWeek.stdout.match(/[\d,]+ live.* apps/)[0]);
  printResult('One poll, command, a year of history', withYear);

  await withStack(manager.url, async (stack) => {
    await upload(stack, young, keysIn(young));
    const pollOnce = async () => {
      const result = await measureFunction(stack.poller, { action: 'poll' });
      await stack.store.delete(result.answer.poll);
      return result;
    };
    printResult('One poll, function', (await inTurn([pollOnce]))[0]);
    await upload(stack, store, polls);
    await manager.setTime(START + DAY_MS + 4 * INTERVAL);
    const result = await measureFunction(stack.poller, { action: 'poll' });
    printResult(
      'Closing the day, function, with its poll',
      result,
      `${cpuOf(result)}; ${result.answer.days.map((day) => `${day.status}, ${day.apps} apps`)}`,
    );
  });
  manager.stop();
}

/** A store with some polls, and summaries for the days before. */
function logUpTo(source, polls, days) {
  const { store } = copyDay(source, ['summary'], datesUpTo(addDays(DATE, -1), days));
  for (const key of polls) cpSync(join(source, key), join(store, key));
  return store;
}
