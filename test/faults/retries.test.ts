import { ClientRequest } from 'node:http';
import { jest } from '@jest/globals';
import { sleep } from '../../src/core/abort.js';
import type { PipelineError } from '../../src/core/error.js';
import { Requests } from '../../src/core/requests.js';
import { type Reply, transientFailure } from '../../src/stores/wire.js';
import { fileRows, runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';
import { signal } from '../support/stores.js';
import { simulator, useSimulator } from './route.js';

function busy(retryAfter?: string): PipelineError {
  const reply = { status: 503, message: { headers: { 'retry-after': retryAfter } } } as Reply;
  return transientFailure(reply, 'Busy.') as PipelineError;
}

describe('the retry layer', () => {
  beforeEach(() => void jest.useFakeTimers({ now: 0 }));
  afterEach(() => void jest.useRealTimers());

  test.each(['30', 'Thu, 01 Jan 1970 00:00:30 GMT'])('waits as long as "Retry-After: %s" asks', async (header) => {
    const sent = new Requests(1).send('account', signal, async ({ repeated }) => {
      if (!repeated) throw busy(header);
      return Date.now();
    });
    await jest.runAllTimersAsync();
    expect(Math.floor((await sent) / 1000)).toBe(30);
  });

  test('blames the endpoint once request after request has run out of tries, but not while others succeed', async () => {
    const requests = new Requests(16);
    async function fatalAmong(count: number): Promise<boolean> {
      const failing = () =>
        requests.send('account', signal, () => Promise.reject(busy())).catch((error) => error.fatal);
      const all = Promise.all(Array.from({ length: count }, failing));
      await jest.runAllTimersAsync();
      return (await all).includes(true);
    }
    expect(await fatalAmong(5)).toBe(false);
    await requests.send('account', signal, async () => {});
    expect(await fatalAmong(5)).toBe(false);
    expect(await fatalAmong(5)).toBe(true);
  });

  test('keeps fewer requests in flight while the account throttles, and more again afterwards', async () => {
    const requests = new Requests(256);
    async function inFlightLateIn(count: number, capacity: number): Promise<number> {
      const seen: number[] = [];
      let inFlight = 0;
      async function attempt(): Promise<void> {
        seen.push(++inFlight);
        const refused = inFlight > capacity;
        await sleep(5 + (seen.length % 10), signal);
        inFlight--;
        if (refused) throw busy();
      }
      const all = Promise.all(Array.from({ length: count }, () => requests.send('account', signal, attempt)));
      await jest.runAllTimersAsync();
      await all;
      return Math.max(...seen.slice(seen.length * 0.6));
    }
    expect(await inFlightLateIn(1500, 20)).toBeLessThan(64);
    expect(await inFlightLateIn(2000, Number.POSITIVE_INFINITY)).toBe(256);
  });
});

describe('a stalled download', () => {
  useSimulator();
  beforeAll(() => {
    // Fake timers do not reach a socket's own.
    const { setTimeout } = ClientRequest.prototype;
    jest.spyOn(ClientRequest.prototype, 'setTimeout').mockImplementation(function (this: ClientRequest) {
      return setTimeout.call(this, 300);
    });
  });
  afterAll(() => void jest.restoreAllMocks());

  async function download(stall: number) {
    const sink = await newFolder({ 'raw/a.csv': 'old' });
    await simulator.seed('account/landing', [{ name: 'a.csv', text: 'new bytes' }]);
    await simulator.config({ stall });
    const pipeline = `
connections: { sink: ${JSON.stringify(sink.connection)} }
steps:
  - copy: { from: landing/a.csv, to: { connection: sink, path: raw/ } }`;
    const report = await runInProcess(pipeline, simulator.connectionString('account'));
    return { report, sink: await sink.dump(), stalls: (await simulator.stats()).faults };
  }

  test('is tried again', async () => {
    const { report, sink, stalls } = await download(0.3);
    expect([fileRows(report), sink, stalls]).toEqual([['landing/a.csv copied'], { 'raw/a.csv': 'new bytes' }, 1]);
  });

  test('fails in the end, and leaves the old sink', async () => {
    const { report, sink } = await download(1);
    expect([report.status, sink]).toEqual(['Failed', { 'raw/a.csv': 'old' }]);
    expect(report.files[0]?.error).toMatch(/stalled\. Gave up after 3 tries/);
  });
});
