import { loadFormat } from '../../src/rows/formats.js';
import { namedIn } from '../../src/rows/rules.js';
import { all, open, read, sourceOf, write } from './tables.js';

async function copied(format, content, rules, json) {
  return String(await write('jsonl', await open(format, content, { json, named: namedIn(rules) }), { rules }));
}
const mapping = (...names) => ({ columns: names.map((name) => ({ name, from: name })) });

describe('records', () => {
  const json = { records: 'data.orders' };
  const wrapped = '{"n":12,"orders":[{"x":0}],"data":{"a":{},"orders":[\n{"id":1},\n{"id":2}],"z":"]"},"next":null}';

  test('names the array, for a copy and a lookup', async () => {
    expect(await copied('json', wrapped, {}, json)).toBe('{"id":1}\n{"id":2}\n');
    expect((await read('json', wrapped, { json })).lines).toEqual([2, 3]);
    const values = await all((await loadFormat('json')).values(sourceOf(wrapped, { json })));
    expect(values.flat()).toEqual([{ id: 1n }, { id: 2n }]);
  });

  test('holds wherever a chunk ends', async () => {
    for (let at = 0; at < wrapped.length; at += 3)
      expect((await read('json', ' '.repeat(2 ** 20 - at) + wrapped, { json })).lines).toEqual([2, 3]);
  }, 60_000);

  test('takes keys with dots, empty arrays and a wrapper on each line', async () => {
    const pages = '{"data.orders":[{"id":1}]}\n{"data":{"orders":[]}}\n{"data":{"orders":[{"id":2}]}}\n';
    expect(await copied('jsonl', pages, {}, json)).toBe('{"id":1}\n{"id":2}\n');
  });

  test.each([
    ['{"data":{"items":[]},"n":1}', /no array is there.*data\.items \(an array\)/],
    ['{"data":{"orders":{"list":[]}}}', /data\.orders\.list \(an array\)/],
    ['{"data":{"orders":null}}', /is null and not an array/],
    ['{"data":{"orders":[],"orders":[]}}', /twice/],
    ['[{"id":1}]', /itself an array/],
    ['{"data":{"orders":[{"id":1}]}', /the text ends/],
    ['{"data":{"orders":[{"id":1}]},}', /expected a key/],
  ])('refuses %s', (content, cause) => expect(read('json', content, { json })).rejects.toThrow(cause));

  test('is advised only where a column is missing', async () => {
    const content = '{"n":1,"value":[{"id":1}]}';
    await expect(copied('json', content, mapping('id'))).rejects.toThrow(`json: { records: 'value' }`);
    expect(await copied('json', content, mapping('id'), { records: 'value' })).toBe('{"id":1}\n');
    expect(await copied('json', content, {})).toBe(`${content}\n`);
  });
});

describe.each(['json', 'jsonl'])('a dotted path in %s', (format) => {
  const content = '{"b": {"city": "P\\u00fcne", "at": {"n": 1.50}}}\n{"b":null}\n{"b":{"at":{"n":2}}}\n';

  test('is typed as any column, beside the value that holds it', async () => {
    const rules = mapping('b.city', 'B.at.n', 'b.at', 'b');
    const { columns } = await read(format, content, { rules, named: namedIn(rules) });
    expect(columns.map(({ type }) => type)).toEqual(['string', 'decimal', 'json', 'json']);
    expect((await copied(format, content, rules)).split('\n').slice(0, 2)).toEqual([
      '{"b.city":"Püne","B.at.n":1.50,"b.at":{"n":1.50},"b":{"city":"P\\u00fcne","at":{"n":1.50}}}',
      '{"b.city":null,"B.at.n":null,"b.at":null,"b":null}',
    ]);
  });

  test('yields to a key of that very name', async () => {
    expect(await copied(format, '{"a":{"b":1},"a.b":2}', mapping('a.b'))).toBe('{"a.b":2}\n');
  });

  test('is missing if no record has it, unless only nulls hide it', async () => {
    await expect(copied(format, content, mapping('b.cty'))).rejects.toThrow('"b.cty" is missing');
    expect(await copied(format, '{"b":null}', mapping('b.city'))).toBe('{"b.city":null}\n');
  });

  test('is checked and not written when only expect names it', async () => {
    const rules = { expected: [{ name: 'a.b', type: 'integer' }] };
    expect(await copied(format, '{"a":{"b":1}}', rules)).toBe('{"a":{"b":1}}\n');
    await expect(copied(format, '{"a":{"b":"x"}}', rules)).rejects.toThrow('"x" is not an integer');
  });
});

test.each(['[\n{"a":1},\n{"a":2}\n]\n', '{\n"a":1}\n{\n"a":2}\n', '{"a":1}\r{"a":2}\r'])(
  'the advice on %j as JSON Lines works',
  async (content) => {
    await expect(copied('jsonl', content, {})).rejects.toThrow('set "format: json"');
    expect(await copied('json', content, {})).toBe('{"a":1}\n{"a":2}\n');
  },
);
