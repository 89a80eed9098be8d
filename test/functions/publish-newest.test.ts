import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { publishNewest } from '../../lib/actions/refresh-month.js';

it('ends two overlapping runs that take longer to publish than to prepare', async () => {
  let stamp;
  const store = {
    locate: (key) => key,
    get: async () => stamp,
    async swap(_, expected, body) {
      if (stamp !== expected) return false;
      stamp = Buffer.from(body);
      return true;
    },
  };
  const run = () => publishNewest(store, 'stamp', Date.now, async () => () => sleep(60, ['page.html']));
  expect(await Promise.all([run(), sleep(30).then(run)])).toEqual([['page.html'], ['page.html']]);
});
