import { parse } from 'yaml';
import { open, read, rowsOf } from './tables.js';

const rows = async (content, options) => (await read('csv', content, options)).rows;
const failure = (content, options) =>
  read('csv', content, options).then(
    () => 'no failure',
    ({ message }) => message,
  );
/** The settings that a message advises. */
const adviceIn = (message) => [...message.matchAll(/"csv: (\{.*?\})"/g)].map(([, settings]) => parse(settings));
const naming = (...required) => ({ named: { required, optional: [] } });

test.each([
  [
    'spare delimiters',
    'a;b\r\n1,5;2;;\r\n3,5;4;\r\n',
    [
      ['1,5', '2'],
      ['3,5', '4'],
    ],
  ],
  [
    'a quote in a bare cell',
    'a,b\n12" pie,x"\n"1,2",5"x7"\n',
    [
      ['12" pie', 'x"'],
      ['1,2', '5"x7"'],
    ],
  ],
  ['spaces before quotes', ' "a", "b"\n 1,  "x, ""y""\n z"\n', [[' 1', 'x, "y"\n z']]],
  ['commas only within quotes', 'a;"b, c"\n1;"x, y"\n', [['1', 'x, y']]],
])('%s need no setting', async (_, content, expected) => {
  expect(await rows(content)).toEqual(expected);
});

test('a quote that is left open does not swallow the rows up to the next one', async () => {
  expect(await failure('a,b\n1,"x\n2,"y"\n')).toMatch(/Line 2: A quote in this row is not closed/);
});

describe('a footer', () => {
  const table = 'item,qty\nTea,4\n"Rice\nbrown",6\n';
  const kept = [
    ['Tea', '4'],
    ['Rice\nbrown', '6'],
  ];

  test.each([
    'Total,10',
    '"Grand Total",10\n',
    'TOTAL:,10\n\n,\n \n',
    'Total\n',
    ',Summe\n',
    'Subtotal,10\nTotal for May,10\n',
    'Total,10\n\nPrinted by till 4\n',
    `Total,10\n${',\n'.repeat(100)}`,
  ])('%j fails until the advice is taken, wherever the cuts fall', async (footer) => {
    for (const ending of ['\n', '\r\n', '\r']) {
      const content = (table + footer).replace(/(?<!Rice)\n/g, ending);
      for (const chunkSize of [1, 5, 6, 7, 14, 21, 22, 23, 30, undefined]) {
        const message = await failure(content, { chunkSize });
        expect(message).toMatch(/^Line 5: The last row is labelled/);
        const [drop, keep] = adviceIn(message);
        expect(await read('csv', content, { csv: drop, chunkSize })).toMatchObject({ rows: kept, bad: [] });
        const all = await read('csv', content, { csv: keep, chunkSize });
        expect(all.rows.length + all.bad.length).toBeGreaterThan(kept.length);
      }
    }
  });

  test.each(['Total Cereal,3\n', 'Total Cereal,\n', 'Tea,Total\n', 'Total,1\nTea,2\n', '1,"x\nTotal,2\n"\n'])(
    '%j is no total',
    async (last) => {
      expect((await rows(table + last)).length).toBeGreaterThan(kept.length);
    },
  );

  test('need not be valid CSV, and does not sway the delimiter', async () => {
    const csv = { skipFooterLines: 2 };
    expect(await rows('a;b\n1,5;2\n"End" of it, at last\nx;y;z\n', { csv })).toEqual([['1,5', '2']]);
    expect(await rows('a,b\nTotal,0\n', { csv })).toEqual([]);
  });
});

test.each(['1,4.50,2024-01-15', '7,$4.50,15-Jan-24', '2023,,1/2/2024 3:04 PM'])(
  'the first row %s fails until header is stated',
  async (first) => {
    const content = `${first}\n2,6,2024-01-16\n`;
    const advice = adviceIn(await failure(content));
    expect(advice).toEqual([{ header: false }, { header: true }]);
    expect(await rows(content, { csv: advice[0] })).toHaveLength(2);
  },
);

test('a header of years is read once stated', async () => {
  expect(await rows('2023,2024\n1,2\n', { csv: { header: true } })).toEqual([['1', '2']]);
});

test('the advice on a duplicate header works when it spans lines', async () => {
  const content = 'a,a,"b\nc"\n1,2,3\n';
  expect(await rows(content, { csv: adviceIn(await failure(content))[0] })).toEqual([['1', '2', '3']]);
});

describe('named columns', () => {
  test.each(['', 'Sales,May\n\n', '"Sales" for May\n', 'id,7\n', `${'x'.repeat(999)}\n`.repeat(40)])(
    'find the header below a title (%#)',
    async (title) => {
      expect(await read('csv', `${title}ID ;Qty\n1;2,5\n`, naming('qty', 'id'))).toMatchObject({
        rows: [['1', '2,5']],
        lines: [title.split('\n').length + 1],
      });
    },
  );

  test('do not take a row for the header of a file that lacks them', async () => {
    const table = await open('csv', 'id,channel\n1,web\n2,store\n3,web\n', naming('store'));
    expect((await rowsOf(table)).rows).toHaveLength(3);
    expect(await rows('id,channel\nA,web\nB,store\nC,web\n', naming('store'))).toHaveLength(3);
    expect(await rows('Sales\nstore,qty\nA,1\n', naming('store'))).toEqual([['A', '1']]);
  });
});
