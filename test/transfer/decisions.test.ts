import { describe, expect, test } from '@jest/globals';
import { fileRows, stepStatuses } from '../support/engine.js';
import { OUT, openRoute, ROUTES } from './routes.js';

const copy = (settings = '', from = 'src/') => `copy: { from: ${from}, to: ${OUT}, ${settings} }`;
const ALL = '{ path: src/, wildcard: "**" }';
const A = { 'src/a': '1' };
const THREE = { 'src/new': '1', 'src/other': '2', 'src/same': '3', 'out/other': 'x', 'out/same': '3' };
const BOTH = { 'out/new': '1', 'out/other': '2' };
const GONE = { 'src/new': undefined, 'src/other': undefined, 'src/same': undefined };
const RIVALS = { 'src/x/a': '1', 'src/y/a': '2', 'src/y/b': '3' };
const LISTED = '{ path: src/, files: [a, gone] }';
const NAMES = ['promo%off.csv', 'a%20b.csv', 'a b.csv', 'a+b #1&é店.csv', '@{concat(1)}.csv'];
const named = (folder) => Object.fromEntries(NAMES.map((name) => [folder + name, name]));

/** `changes` is all that the run may change, and `error` is part of why it fails. */
const CASES = [
  {
    name: 'update writes what is new or has other bytes of the same size',
    files: THREE,
    steps: [copy()],
    rows: ['new copied', 'other copied', 'same unchanged'],
    changes: BOTH,
  },
  {
    name: 'overwrite writes everything',
    files: THREE,
    steps: [copy('ifExists: overwrite')],
    rows: ['new copied', 'other copied', 'same copied'],
    changes: BOTH,
  },
  {
    name: 'skip writes only what is new',
    files: THREE,
    steps: [copy('ifExists: skip')],
    rows: ['new copied', 'other skipped', 'same skipped'],
    changes: { 'out/new': '1' },
  },
  {
    name: 'fail fails each file that exists',
    files: THREE,
    steps: [copy('ifExists: fail')],
    rows: ['new copied', 'other failed', 'same failed'],
    changes: { 'out/new': '1' },
    error: 'already exists',
  },
  {
    name: 'a second copy finds the first',
    files: A,
    steps: [copy(), copy()],
    rows: ['a copied', 'a unchanged'],
    changes: { 'out/a': '1' },
  },
  {
    name: 'a missing file fails',
    files: A,
    steps: [copy('', LISTED)],
    rows: ['a copied', 'gone failed'],
    changes: { 'out/a': '1' },
    error: 'not found',
  },
  {
    name: 'a missing file may be skipped',
    files: A,
    steps: [copy('ifMissing: skip', LISTED)],
    rows: ['a copied', 'gone skipped'],
    changes: { 'out/a': '1' },
  },
  { name: 'an empty match fails', files: A, steps: [copy('', '{ path: src/, wildcard: "*.csv" }')], error: 'No file' },
  {
    name: 'an empty list selects nothing',
    files: A,
    steps: [copy('ifMissing: skip', '{ path: src/, files: "@json(\'[]\')" }')],
  },
  {
    name: 'awkward names stay distinct',
    files: named('src/'),
    steps: [copy()],
    rows: NAMES.map((name) => `${name} copied`),
    changes: named('out/'),
  },
  {
    name: 'a move keeps a source whose sink has other content',
    files: THREE,
    steps: [copy('deleteSource: true')],
    rows: ['new moved', 'other failed', 'same moved'],
    changes: { 'out/new': '1', 'src/new': undefined, 'src/same': undefined },
    error: 'ifExists: update',
  },
  {
    name: 'a move that may update leaves every file at the sink',
    files: THREE,
    steps: [copy('deleteSource: true, ifExists: update')],
    rows: ['new moved', 'other moved', 'same moved'],
    changes: { ...BOTH, ...GONE },
  },
  {
    name: 'a move keeps a source that it skipped',
    files: THREE,
    steps: [copy('deleteSource: true, ifExists: skip')],
    rows: ['new moved', 'other skipped', 'same skipped'],
    changes: { 'out/new': '1', 'src/new': undefined },
  },
  {
    name: 'delete keeps a source that the copy skipped',
    files: THREE,
    steps: [copy('ifExists: skip'), `delete: { from: ${ALL} }`],
    rows: ['new copied', 'other skipped', 'same skipped', 'new deleted', 'other skipped', 'same skipped'],
    changes: { 'out/new': '1', 'src/new': undefined },
  },
  {
    name: 'flatten moves neither of two rivals',
    files: RIVALS,
    steps: [copy('flatten: true, deleteSource: true')],
    rows: ['x/a failed', 'y/a failed', 'y/b moved'],
    changes: { 'out/b': '3', 'src/y/b': undefined },
    error: 'same sink',
  },
  {
    name: 'a loop refuses a second source for one sink',
    files: RIVALS,
    steps: [`forEach: { items: [x, y], sequential: true, steps: [${copy('', '"src/@{item()}/a"')}] }`],
    rows: ['x/a copied', 'y/a failed'],
    changes: { 'out/a': '1' },
    error: 'same sink',
  },
  {
    name: 'a listed name cannot leave its folder',
    files: RIVALS,
    steps: [copy('', '{ path: src/x/, files: "@createArray(\'../y/b\')" }')],
    rows: ['x/../y/b failed'],
    error: '".." segment',
  },
  {
    name: 'a folder without its slash gets a hint',
    files: RIVALS,
    steps: [copy('ifMissing: skip', 'src/x')],
    rows: ['x failed'],
    error: 'Write it as "src/x/"',
  },
  {
    name: 'a listed name is no pattern',
    files: A,
    steps: [copy('', '{ path: src/, files: "@createArray(\'*\')" }')],
    rows: ['* failed'],
    error: 'use "wildcard"',
  },
  {
    name: 'a file outside the time window stays',
    files: A,
    steps: [copy('deleteSource: true', '{ path: src/a, modifiedBefore: "2020-01-01T00:00:00Z" }')],
    rows: ['a skipped'],
  },
  {
    name: 'a file inside the time window is copied',
    files: A,
    steps: [copy('', '{ path: src/, modifiedFrom: "2020-01-01T00:00:00Z" }')],
    rows: ['a copied'],
    changes: { 'out/a': '1' },
  },
  {
    name: 'a later step misses a moved file',
    files: A,
    steps: [copy('deleteSource: true'), 'delete: { from: src/a }'],
    rows: ['a moved', 'a failed'],
    changes: { 'out/a': '1', 'src/a': undefined },
    error: 'not found',
  },
  {
    name: 'a later step reads the copy',
    files: { 'src/a.csv': 'id\n7\n' },
    steps: [
      copy('deleteSource: true'),
      '{ name: rows, lookup: { from: { connection: sink, path: out/a.csv } } }',
      'setVariable: { seen: "@activity(\'rows\').output.value" }',
    ],
    rows: ['a.csv moved'],
    changes: { 'out/a.csv': 'id\n7\n', 'src/a.csv': undefined },
    seen: [{ id: '7' }],
  },
];

describe.each(ROUTES)('$route', (route) => {
  test.each(CASES)(
    '$name, and a dry run foretells it',
    async ({ files, steps, rows = [], changes, error, seen = [] }) => {
      const { run, state } = await openRoute(route, files);
      const dry = await run(steps, { dryRun: true });
      expect(await state()).toEqual(files);
      const real = await run(steps);
      expect(await state()).toEqual({ ...files, ...changes });

      expect(stepStatuses(dry)).toEqual(stepStatuses(real));
      for (const report of [real, dry]) {
        expect(fileRows(report)).toEqual(rows.map((row) => `src/${row}`).sort());
        expect(report).toMatchObject({ status: error ? 'Failed' : 'Succeeded', variables: { seen } });
        if (error) expect([report.error, ...report.files.map((file) => file.error)].join()).toContain(error);
      }
    },
  );

  test('a late arrival and a changed file survive the delete after a copy', async () => {
    const { run, state, source } = await openRoute(route, { 'src/a': '1', 'src/b': '2' });
    let arrival: Promise<void> | undefined;
    const arrive = () => source.seed({ 'src/b': '3', 'src/late': '4' }).then(() => source.seed({ 'src/z/go': '' }));
    let copied = 0;
    const report = await run(
      [
        copy('', '{ path: src/, wildcard: "*" }'),
        '{ waitFor: { from: src/z/go, interval: 0.02s }, timeout: 20s }',
        'delete: { from: { path: src/, wildcard: "*" } }',
      ],
      {
        listener: (event) => {
          if (event.type === 'fileEnded' && ++copied === 2) arrival = arrive();
        },
      },
    );
    await arrival;
    expect(report.status).toBe('Succeeded');
    expect(await state()).toEqual({ 'out/a': '1', 'out/b': '2', 'src/b': '3', 'src/late': '4', 'src/z/go': '' });
  });
});
