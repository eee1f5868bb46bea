import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { textOf } from '../../src/rows/batch.js';
import { excel } from '../../src/rows/excel/index.js';
import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';
import { partsOf, zipOf } from './excel-books.js';
import { rowsOf, sourceOf } from './tables.js';

/** Text that starts with `<c` is a cell's own XML. No cell or row says where it is. */
function cellXml(value) {
  if (value === null) return '<c/>';
  if (typeof value === 'number') return `<c><v>${value}</v></c>`;
  return value.startsWith('<c') ? value : `<c t="inlineStr"><is><t>${value}</t></is></c>`;
}
const grid = (...rows) => rows.map((row) => `<row>${row.map(cellXml).join('')}</row>`).join('');
const book = (rows, more = {}) => zipOf(partsOf({ sheets: { Sales: grid(...rows) }, ...more }));
const fixture = (name) => readFileSync(`test/rows/excel-fixtures/${name}.xlsx`);
const styled = (value, style = 1) => `<c s="${style}"><v>${value}</v></c>`;

async function read(bytes, settings = {}, { required = undefined, rules = {} } = {}) {
  const named = required && { required, optional: [] };
  const table = await excel.read({ ...sourceOf(bytes), options: { excel: settings }, named });
  const { columns, rows, lines, bad } = await rowsOf(table, { rules });
  return {
    names: columns.map(({ name }) => name),
    types: columns.map(({ type }) => type),
    rows: rows.map((row) => row.map((cell) => (cell === null ? null : textOf(cell)))),
    lines,
    bad,
  };
}
const refusal = (...args) => read(...args).then(JSON.stringify, ({ message }) => message);
const adviceIn = (message) => [...message.matchAll(/"excel: (\{.*?\})"/g)].map(([, settings]) => parse(settings));

describe('workbooks that other programs wrote', () => {
  const ROWS = [
    ['007', ' Crème & <co> 🍕\nx', '2024-02-29', '2024-01-15T23:59:59', '08:30:00', '3', '0.3', 'true'],
    ['008', null, '1999-12-31', '2024-01-16T00:00:00', '00:00:00', '-4', '5', 'false'],
  ];

  test.each(['openpyxl', 'openpyxl-1904', 'openpyxl-iso', 'libreoffice'])('%s', async (name) => {
    const { types, rows } = await read(fixture(name), { range: 'A:H' });
    expect(types).toEqual(['string', 'string', 'date', 'timestamp', 'time', 'integer', 'decimal', 'boolean']);
    expect(rows).toEqual(ROWS);
  });

  test('a formula gives its stored result, and is a bad row without one', async () => {
    expect((await read(fixture('libreoffice'))).rows.map((row) => row.at(-1))).toEqual(['6', '-8']);
    expect((await read(fixture('openpyxl'))).bad[0].reason).toContain(
      'Cell I2 has a formula whose result is not stored',
    );
    expect(await read(fixture('xlsxwriter'))).toMatchObject({ rows: [['4', '8']], bad: [{ line: 2 }] });
  });
});

describe('cells', () => {
  test.each([
    ['0.30000000000000004', 0, 'decimal', '0.3'],
    ['2.9999999999999996', 0, 'integer', '3'],
    ['1.1E-7', 0, 'decimal', '0.00000011'],
    ['1.5E+21', 11, 'decimal', '1500000000000000000000'],
    ['4111111111111111', 0, 'integer', '4111111111111111'],
    ['-0', 0, 'integer', '0'],
    ['5', 2, 'decimal', '5'],
    ['5', 49, 'integer', '5'],
    ['5', '0 &quot;days&quot;', 'integer', '5'],
    ['0.125', 9, 'decimal', '0.125'],
    ['59', 14, 'date', '1900-02-28'],
    ['61', 14, 'date', '1900-03-01'],
    ['45306', 31, 'date', '2024-01-15'],
    ['45306.5', 'dd.mm.yyyy', 'timestamp', '2024-01-15T12:00:00'],
    ['45306.999999999', 22, 'timestamp', '2024-01-16T00:00:00'],
    ['0.500001', 'h:mm', 'time', '12:00:00.086'],
    ['1.5', 46, 'string', '36:00:00'],
  ])('%s in the format %s is the %s %s', async (stored, format, type, text) => {
    const found = await read(book([['a'], [styled(stored)]], { formats: [format] }));
    expect(found).toMatchObject({ types: [type], rows: [[text]] });
  });

  test.each(['0', '60', '-1', '2958466', 'x'])('%s is not a date', async (stored) => {
    expect((await read(book([['a'], [styled(stored)]], { formats: [14] }))).bad).toHaveLength(1);
  });

  test('mixed kinds give one type', async () => {
    const rows = [
      ['a', 'b', 'c', 'd'],
      [1, styled(45306), 1, '<c t="str"><f>""</f><v></v></c>'],
      [1.5, styled(45306.25), 'n/a', 2],
    ];
    expect(await read(book(rows, { formats: [14] }))).toMatchObject({
      types: ['decimal', 'timestamp', 'string', 'integer'],
      rows: [
        ['1', '2024-01-15T00:00:00', '1', null],
        ['1.5', '2024-01-15T06:00:00', 'n/a', '2'],
      ],
    });
  });

  test('rich text, escapes and namespace prefixes', async () => {
    const strings = ['<r><t>a_x000D_</t></r> <r><t>_x005F_x0041_&#x1F355;<![CDATA[&lt;]]></t></r><rPh><t>no</t></rPh>'];
    const parts = partsOf({ sheets: { Sales: grid(['a'], ['<c t="s"><v>0</v></c>']) }, strings });
    const prefixed = Object.entries(parts).map(([name, xml]) => [name, xml.replace(/<(\/?)(?=\w)/g, '<$1x:')]);
    for (const files of [parts, Object.fromEntries(prefixed)])
      expect((await read(zipOf(files))).rows).toEqual([['a\r_x0041_🍕&lt;']]);
  });

  test('an error makes a bad row, at its number in the sheet, unless its column is left out', async () => {
    const bytes = book([[], ['a', 'b'], [1, 2], [], [3, '<c t="e"><v>#N/A</v></c>']]);
    const bad = [{ line: 5, text: '3,#N/A', reason: 'Column "b": Cell B5 holds the error #N/A.' }];
    expect(await read(bytes)).toMatchObject({ types: ['integer', 'integer'], lines: [3], bad });
    expect((await read(bytes, {}, { rules: { columns: [{ name: 'a', from: 'a' }] } })).lines).toEqual([3, 5]);
  });

  test('a long sheet loses nothing between its pieces', async () => {
    const rows = Array.from({ length: 20_000 }, (_, at) => [`é🍕 > ${at}`, `${at}`]);
    expect((await read(book([['a', 'b'], ...rows]))).rows).toEqual(rows);
  });
});

describe('the table within a sheet', () => {
  const TABLE = [
    ['sku', 'n', 'price'],
    ['a', 1, 2],
    ['b', 3, 4],
  ];
  const READ = {
    names: ['sku', 'n', 'price'],
    rows: [
      ['a', '1', '2'],
      ['b', '3', '4'],
    ],
  };

  test.each([
    [[['Sales']]],
    [[['Sales'], []]],
    [
      [
        [null, 'Sales'],
        ['Store', 12],
      ],
    ],
    [[['Store', 'Leeds', 'North'], []]],
    [[['Week', 3, 2024]]],
  ])('the title %j is refused with advice that works, or passed over for named columns', async (title) => {
    const bytes = book([...title, ...TABLE]);
    const [below, itself] = adviceIn(await refusal(bytes));
    expect(await read(bytes, below)).toMatchObject(READ);
    expect((await read(bytes, itself)).names[0]).toBe(title[0].find(Boolean));
    expect(await read(bytes, {}, { required: [' SKU', 'n'] })).toMatchObject(READ);
  });

  test.each([
    [[['Grand Total', 4, 6]]],
    [[[], [null, 'Total:', 6]]],
    [[['Store total', null, 6], ['Printed on Monday']]],
  ])('the total %j is refused with advice that works', async (footer) => {
    const bytes = book([...TABLE, ...footer]);
    const message = await refusal(bytes);
    const skipFooterRows = Number(/skipFooterRows: (\d+)/.exec(message)[1]);
    expect(await read(bytes, { skipFooterRows })).toMatchObject(READ);
    expect((await read(book([...TABLE, TABLE[1], ...footer]), { skipFooterRows })).rows).toHaveLength(3);
    expect((await read(bytes, { skipFooterRows: 0 })).rows).toHaveLength(2 + skipFooterRows);
  });

  test('rows above a cell that holds a named column are no title', async () => {
    const storage = await newFolder({
      'in/a.xlsx': book([
        ['name', 'x'],
        ['tea', 1],
        ['id', 2],
        ['rice', 3],
      ]),
    });
    const report = await runInProcess(
      'steps: [copy: { from: in/a.xlsx, to: out/a.csv, columns: { id: id } }]',
      storage.connection,
    );
    expect(report.error).toContain('"id" is missing');
  });

  test('a product is not a total, and a gap under the header is not a title', async () => {
    expect((await read(book([...TABLE, ['Total Care', 1, 2]]))).rows).toHaveLength(3);
    expect(await read(book([TABLE[0], [], ...TABLE.slice(1)]))).toMatchObject(READ);
  });

  test('a first row of numbers needs "header"', async () => {
    const bytes = book([
      [1, 2],
      [3, 4],
    ]);
    expect(await read(bytes, adviceIn(await refusal(bytes))[0])).toMatchObject({
      names: ['Prop_0', 'Prop_1'],
      lines: [1, 2],
    });
    expect((await read(bytes, { header: true })).names).toEqual(['1', '2']);
  });

  test('a value under no name is a bad row, and an empty column is dropped', async () => {
    const beside = book([...TABLE.slice(0, 2), ['b', 3, 4, null, 'note']]);
    expect(await read(beside, adviceIn((await read(beside)).bad[0].advice)[0])).toMatchObject(READ);
    expect(await read(book(TABLE.map(([first, ...rest]) => [null, first, null, ...rest])))).toMatchObject(READ);
    expect(
      (
        await read(
          book([
            [null, 'a', 'b'],
            [0, 1, 2],
          ]),
        )
      ).names,
    ).toEqual(['Prop_0', 'a', 'b']);
  });

  test('a duplicate name can be read by position', async () => {
    const bytes = book([
      ['a', 'A'],
      [1, 2],
    ]);
    expect((await read(bytes, adviceIn(await refusal(bytes))[0])).rows).toEqual([['1', '2']]);
  });

  test('a sheet must be stated unless one visible sheet holds data', async () => {
    const sheets = { Empty: grid([null]), "Jo's": grid(...TABLE), Lists: grid(['x'], [1]) };
    const [several, one] = [zipOf(partsOf({ sheets })), zipOf(partsOf({ sheets, hidden: ['Lists'] }))];
    expect(await read(several, adviceIn(await refusal(several))[0])).toMatchObject(READ);
    expect(await read(one)).toMatchObject(READ);
    expect((await read(one, { sheet: 3 })).names).toEqual(['x']);
    expect((await read(one, { sheet: 'empty' })).names).toEqual([]);
    expect(await refusal(one, { sheet: 'List' })).toContain('Did you mean "Lists"?');
    expect(await refusal(book(TABLE, { hidden: ['Sales'] }))).toContain('Only hidden sheets');
    const year = zipOf(partsOf({ sheets: { 2024: grid(...TABLE) } }));
    expect(await read(year, adviceIn(await refusal(year, { sheet: 2024 }))[0])).toMatchObject(READ);
  });
});

describe('what cannot be read', () => {
  const parts = partsOf({ sheets: { Sales: grid(['a'], [1]) } });
  function compoundFile(stream) {
    const head = Buffer.alloc(512);
    head.write('d0cf11e0a1b11ae1', 'hex');
    head.writeUInt16LE(9, 30);
    return Buffer.concat([head, Buffer.from(stream, 'utf16le')]);
  }
  const strings = 'xl/sharedStrings.xml';

  test.each([
    ['(.xls)', compoundFile('Workbook')],
    ['password-protected', compoundFile('EncryptedPackage')],
    ['(.xlsb)', zipOf({ '_rels/.rels': parts['_rels/.rels'].replace('workbook.xml', 'workbook.bin') })],
    ['looks like HTML', Buffer.from('<html>')],
    ['not an Excel workbook', zipOf({ 'a.csv': 'a' })],
    ['cut short', zipOf(parts).subarray(0, 600)],
    ['not valid XML', zipOf({ ...parts, 'xl/sheet0.xml': parts['xl/sheet0.xml'].slice(0, -24) })],
    ['A2 refers to a string that is missing', book([['a'], ['<c t="s"><v>9</v></c>']])],
    ['A2 refers to a style that is missing', book([['a'], [styled(1)]])],
    ['A1 is out of place', book([['<c r="B1"/>', '<c r="A1"/>']])],
    ['limit of 128 MiB', zipOf({ ...parts, [strings]: ' '.repeat(2 ** 18) }, { [strings]: 200 * 2 ** 20 })],
    ['limit of 131072 characters', book([['a'.repeat(140_000)]])],
  ])('%s', async (cause, bytes) => {
    expect(await refusal(bytes)).toContain(cause);
  });
});

test('steps read a workbook, copy its bytes, and do not write one', async () => {
  const storage = await newFolder({ 'in/a.xlsx': book([['Sales'], ['sku', 'n'], ['007', 2]]), 'b.csv': 'a\n1\n' });
  const run = (step) =>
    runInProcess(
      `variables: { got: {} }\nsteps: [{ name: s, ${step} }, { setVariable: { got: "@activity('s').output" } }]`,
      storage.connection,
    );
  await run('copy: { from: in/a.xlsx, to: out/a.csv, columns: { code: sku, n: n } }');
  expect(await storage.dump('out/')).toEqual({ 'out/a.csv': 'code,n\n007,2\n' });
  expect((await run('copy: { from: in/a.xlsx, to: kept/b.xlsx }')).error).toBeUndefined();
  const from = 'from: { path: kept/b.xlsx, excel: { sheet: 1, range: A2 } }';
  expect((await run(`lookup: { ${from} }`)).variables.got).toMatchObject({ firstRow: { sku: '007' } });
  expect((await run(`getMetadata: { ${from}, fields: [sheets, structure] }`)).variables.got).toEqual({
    sheets: [{ name: 'Sales', hidden: false }],
    structure: [
      { name: 'sku', type: 'String' },
      { name: 'n', type: 'Int64' },
    ],
  });
  const { error, files } = await run('copy: { from: b.csv, to: out/b.xlsx }');
  expect(error + files[0]?.error).toContain('but not written');
});
